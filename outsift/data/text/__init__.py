"""Columns of text, embeddings and predictions, which reach the learners in another form than their cells."""

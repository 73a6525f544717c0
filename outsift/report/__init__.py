"""What people read: the HTML reports, their charts and the review sheet."""

"""The review page: `outsift review`, and the way to it from the dashboards."""

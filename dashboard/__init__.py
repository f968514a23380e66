"""What people see: settings, command line, pages, read API and alerts."""

"""What surrounds the views: connecting, recording, files, menus and bars."""

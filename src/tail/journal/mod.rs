//! Follows systemd units in journal files.

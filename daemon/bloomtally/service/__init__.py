"""What any long-running command needs: loops, health endpoints, and talking to systemd."""

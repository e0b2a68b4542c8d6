# Caps the size of each host's system log, and restarts journald so that it reads the file.
# The agents need --allow host_updates. Deleting this config removes the file, and restarts journald again.

host_config "50-journal-size" {
  pool = "default"

  file "/etc/systemd/journald.conf.d/size.conf" {
    content = <<-EOT
      [Journal]
      SystemMaxUse=200M
    EOT
  }

  unit "systemd-journald.service" {
    restart = true
  }

  verify {
    timeout = "30s"
    command = "systemctl is-active systemd-journald.service"
  }
}

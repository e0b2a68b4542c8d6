# Upgrades each host's packages, and reboots only a host that asks for it with /run/reboot-required.
# The agents need --allow host_updates. To upgrade again later: roost pool rerun default

host_config "90-apt-upgrade" {
  pool   = "default"
  reboot = "if-needed"

  update {
    timeout = "45m"
    command = <<-EOT
      set -e
      # Ask nothing, and do not let needrestart restart the agent in the middle of the update.
      export DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l
      # Finishes an upgrade that a power cut interrupted.
      dpkg --force-confold --configure -a
      apt-get update
      apt-get -y --with-new-pkgs -o DPkg::Lock::Timeout=300 -o Dpkg::Options::=--force-confold upgrade
      # Debian leaves no marker for a new kernel, so look for one that was installed since the boot.
      booted=$(sed -n 's/^btime //p' /proc/stat)
      if find "$ROOST_HOST_ROOT/boot" -maxdepth 1 -name 'vmlinuz*' -newerct "@$booted" | grep -q .; then
        touch "$ROOST_HOST_ROOT/run/reboot-required"
      fi
    EOT
  }

  verify {
    timeout = "2m"
    command = "apt-get check"
  }
}

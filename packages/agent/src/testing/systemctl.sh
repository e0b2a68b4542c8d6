#!/bin/sh
# Stands in for systemctl. A unit's state is files in the root folder's "units", and each change is a line in "../log".
cd "${ROOST_HOST_ROOT:?}" || exit
case $1 in is-* | reset-failed) ;; *) echo "$*" >> ../log ;; esac
case $1 in
  is-enabled) if [ -e "units/$2.enabled" ]; then echo enabled; else echo disabled; exit 1; fi ;;
  is-active) if [ -e "units/$2.active" ]; then echo active; else echo inactive; exit 3; fi ;;
  enable) : > "units/$2.enabled" ;;
  disable) rm "units/$2.enabled" ;;
  stop) rm "units/$2.active" ;;
  restart)
    if grep -qs broken etc/app.conf; then rm -f "units/$2.active"; echo "Job for $2 failed."; exit 1; fi
    cat etc/app.conf > "units/$2.active" 2> /dev/null || :
    ;;
esac

#!/bin/sh
# After a front has come or gone, or Slurm has changed.
set -e
case $1 in
configure | triggered | remove) [ ! -x /usr/lib/commprof/link-front ] || /usr/lib/commprof/link-front ;;
esac

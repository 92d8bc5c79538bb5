#!/bin/sh
# Runs step $1, keeps its output and its processor time, and reports its end on one line.
read -r started _ </proc/uptime
sh -e "steps/$1.sh" >"steps/$1.log" 2>&1
status=$?
read -r ended _ </proc/uptime
times >"steps/$1.times"
echo "finished-step $1 $status $started $ended"
exit $status

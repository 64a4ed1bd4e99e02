#!/bin/bash
# Runs the shell commands that guest.py sends, each ended by a zero byte, and answers with statuses.
while read -rd '' command; do
    (eval "$command") </dev/null
    echo $?
done

# shellcheck shell=sh
# Waits for its input to close, which is when Throng has died. Then ends the process group $1 and removes the folder $2.
read -r _
kill -s KILL -- "-$1"
sleep 1
rm -rf -- "$2"

#!/bin/busybox sh
# The only process of a tiny guest: an agent on the second serial port, whose commands make and remove real files.
# Its reset does nothing, so only a snapshot restore brings back the start. Each request is noted on the console.
/bin/busybox --install -s /bin
mount -t devtmpfs none /dev
mkdir /files
cd /files || exit
exec 3<>/dev/ttyS1
stty raw -echo clocal 115200 <&3
read -r token </token

INFO='{"name":"guest files","fingerprint":"guest files 1","capabilities":["observations"],"catalogue":["a","b"],'
INFO=$INFO'"grammar":{"arities":{"Make":1,"Remove":1}}}'

# Sets `text` to the string that follows $1 in the request. Enough for JSON with no spaces or escapes.
after() { text=${line#*"$1"}; text=${text%%\"*}; }
result() { echo "{\"id\":\"$id\",\"result\":$1}" >&3; }
refuse() { echo "{\"id\":\"$id\",\"error\":{\"kind\":\"$1\",\"message\":\"$2\"}}" >&3; }

execute() {
  after '"command":["'; action=$text
  after '",["'
  case $action:$text in
    make:[ab]) [ -e "$text" ] && reason='"it exists"' || { : >"$text"; reason=null; } ;;
    remove:[ab]) [ -e "$text" ] && { rm "$text"; reason=null; } || reason='"there is no such file"' ;;
    *) reason='"unknown command"' ;;
  esac
  result "{\"reason\":$reason}"
}

observe() {
  names=
  for name in *; do [ -e "$name" ] && names=$names$name; done
  result "{\"observation\":\"$names\"}"
}

echo "agent ready"
while read -r line <&3; do
  [ -n "$line" ] || continue
  after '"id":"'; id=$text
  after '"op":"'; op=$text
  echo "request $op"
  if [ "$op" = hello ]; then
    after '"token":"'
    [ "$text" = "$token" ] && greeted=yes || greeted=
  fi
  case $greeted:$op in
    yes:hello) result '{"version":1}' ;;
    yes:info) result "$INFO" ;;
    yes:validate | yes:reset) result null ;;
    yes:execute) execute ;;
    yes:observe) observe ;;
    yes:*) refuse malformed "unknown op" ;;
    *) refuse denied "send hello with the token" ;;
  esac
done

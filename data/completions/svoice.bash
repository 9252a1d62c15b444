# shellcheck shell=bash
# Made by scripts/make-completions: change that, not this.

_svoice_peers() {
	svoice peers --json 2>/dev/null | grep -o '"name":"[^"]*' | cut -c 9-
}

_svoice() {
	local command=${COMP_WORDS[1]} words='' options='' files='' word typed=${2//\\/}
	[ "$COMP_CWORD" -gt 1 ] || command=''
	case $command,$3 in
	,*) words="listen call send inbox pair server latency encrypt decrypt id peers devices bench" options="--help --version" ;;
	listen,--auto-answer) words="$(_svoice_peers)" ;;
	listen,--device) words="default none" ;;
	listen,--capture) words="default none" ;;
	listen,--playback) words="default none" ;;
	listen,--server) words="" ;;
	listen,--proxy) words="" ;;
	listen,--input) words="" files=yes ;;
	listen,--output) words="" files=yes ;;
	listen,--record) words="" ;;
	listen,--duration) words="" ;;
	listen,--timeout) words="" ;;
	listen,--via) words="" ;;
	listen,--turn-credentials) words="" files=yes ;;
	listen,--codec) words="opus melp" ;;
	listen,--bitrate) words="" ;;
	listen,--channel) words="" ;;
	listen,--frames-per-packet) words="" ;;
	listen,--cipher) words="aes-256-gcm aes-128-cbc aes-128-ctr speedy-7-192 ntru rsa-2048 rsa-1024" ;;
	listen,--simulate) words="" ;;
	listen,--identity | listen,-i) words="" files=yes ;;
	listen,--passphrase-file) words="" files=yes ;;
	listen,--passphrase-fd) words="" ;;
	listen,--impl) words="" ;;
	listen,*) words="" options="--auto-answer --group --silent --once --invite --mirror --device --capture --playback --server --proxy --input --output --record --duration --timeout --muted --no-echo-cancel --denoise --via --turn-credentials --no-save --codec --bitrate --channel --music --frames-per-packet --cipher --simulate --identity --passphrase-file --passphrase-fd --impl --no-config --json --help" ;;
	call,--device) words="default none" ;;
	call,--capture) words="default none" ;;
	call,--playback) words="default none" ;;
	call,--server) words="" ;;
	call,--proxy) words="" ;;
	call,--input) words="" files=yes ;;
	call,--output) words="" files=yes ;;
	call,--record) words="" ;;
	call,--duration) words="" ;;
	call,--timeout) words="" ;;
	call,--via) words="" ;;
	call,--turn-credentials) words="" files=yes ;;
	call,--codec) words="opus melp" ;;
	call,--bitrate) words="" ;;
	call,--channel) words="" ;;
	call,--frames-per-packet) words="" ;;
	call,--cipher) words="aes-256-gcm aes-128-cbc aes-128-ctr speedy-7-192 ntru rsa-2048 rsa-1024" ;;
	call,--simulate) words="" ;;
	call,--identity | call,-i) words="" files=yes ;;
	call,--passphrase-file) words="" files=yes ;;
	call,--passphrase-fd) words="" ;;
	call,--impl) words="" ;;
	call,*) words="$(_svoice_peers)" options="--redial --device --capture --playback --server --proxy --input --output --record --duration --timeout --muted --no-echo-cancel --denoise --via --turn-credentials --no-save --codec --bitrate --channel --music --frames-per-packet --cipher --simulate --identity --passphrase-file --passphrase-fd --impl --no-config --json --help" ;;
	send,--device) words="default none" ;;
	send,--channel) words="" ;;
	send,--duration) words="" ;;
	send,--server) words="" ;;
	send,--proxy) words="" ;;
	send,--identity | send,-i) words="" files=yes ;;
	send,--passphrase-file) words="" files=yes ;;
	send,--passphrase-fd) words="" ;;
	send,*) words="$(_svoice_peers)" files=yes options="--device --channel --duration --server --proxy --identity --passphrase-file --passphrase-fd --no-config --json --help" ;;
	inbox,--device) words="default none" ;;
	inbox,--server) words="" ;;
	inbox,--proxy) words="" ;;
	inbox,--identity | inbox,-i) words="" files=yes ;;
	inbox,--passphrase-file) words="" files=yes ;;
	inbox,--passphrase-fd) words="" ;;
	inbox,*) words="" options="--device --server --proxy --identity --passphrase-file --passphrase-fd --no-config --json --help" ;;
	pair,--server) words="" ;;
	pair,--proxy) words="" ;;
	pair,--identity | pair,-i) words="" files=yes ;;
	pair,--passphrase-file) words="" files=yes ;;
	pair,--passphrase-fd) words="" ;;
	pair,*) words="$(_svoice_peers)" options="--server --proxy --identity --passphrase-file --passphrase-fd --no-config --json --help" ;;
	server,--certificate) words="" files=yes ;;
	server,--certificate-key) words="" files=yes ;;
	server,*) words="" options="--certificate --certificate-key --json --help" ;;
	latency,--duration) words="" ;;
	latency,--device) words="default none" ;;
	latency,--capture) words="default none" ;;
	latency,--playback) words="default none" ;;
	latency,--codec) words="opus melp" ;;
	latency,--bitrate) words="" ;;
	latency,--channel) words="" ;;
	latency,--frames-per-packet) words="" ;;
	latency,--cipher) words="aes-256-gcm aes-128-cbc aes-128-ctr speedy-7-192 ntru rsa-2048 rsa-1024" ;;
	latency,--simulate) words="" ;;
	latency,--identity | latency,-i) words="" files=yes ;;
	latency,--passphrase-file) words="" files=yes ;;
	latency,--passphrase-fd) words="" ;;
	latency,--impl) words="" ;;
	latency,*) words="$(_svoice_peers)" options="--duration --device --capture --playback --codec --bitrate --channel --music --frames-per-packet --cipher --simulate --identity --passphrase-file --passphrase-fd --impl --no-config --json --help" ;;
	encrypt,--output | encrypt,-o) words="" files=yes ;;
	encrypt,--recipient | encrypt,-r) words="$(_svoice_peers)" files=yes ;;
	encrypt,--passphrase-file) words="" files=yes ;;
	encrypt,--passphrase-fd) words="" ;;
	encrypt,--identity | encrypt,-i) words="" files=yes ;;
	encrypt,--codec) words="opus melp" ;;
	encrypt,--bitrate) words="" ;;
	encrypt,--channel) words="" ;;
	encrypt,--cipher) words="aes-256-gcm aes-128-cbc aes-128-ctr speedy-7-192 ntru rsa-2048 rsa-1024" ;;
	encrypt,--impl) words="" ;;
	encrypt,*) words="" files=yes options="--output --force --quiet --recipient --self --sign --passphrase --passphrase-file --passphrase-fd --identity --codec --bitrate --channel --cipher --impl --json --help" ;;
	decrypt,--output | decrypt,-o) words="" files=yes ;;
	decrypt,--from) words="" files=yes ;;
	decrypt,--start) words="" ;;
	decrypt,--device) words="default none" ;;
	decrypt,--identity | decrypt,-i) words="" files=yes ;;
	decrypt,--passphrase-file) words="" files=yes ;;
	decrypt,--passphrase-fd) words="" ;;
	decrypt,--impl) words="" ;;
	decrypt,*) words="" files=yes options="--output --force --quiet --check --info --from --play --start --device --salvage --identity --passphrase --passphrase-file --passphrase-fd --impl --json --help" ;;
	id,--identity | id,-i) words="" files=yes ;;
	id,--passphrase-file) words="" files=yes ;;
	id,--passphrase-fd) words="" ;;
	id,*) words="" options="--export --protect --unprotect --identity --passphrase-file --passphrase-fd --json --help" ;;
	peers,--server) words="" ;;
	peers,*) words="list add remove $(_svoice_peers)" files=yes options="--server --json --help" ;;
	devices,--duration) words="" ;;
	devices,--channel) words="" ;;
	devices,--device) words="default none" ;;
	devices,--capture) words="default none" ;;
	devices,--playback) words="default none" ;;
	devices,*) words="" options="--all --test --duration --channel --device --capture --playback --no-config --json --help" ;;
	bench,--impl) words="" ;;
	bench,*) words="" options="--check --impl --json --help" ;;
	esac
	[[ $2 != -* ]] || words=$options
	[ -z "$files" ] || compopt -o default 2>/dev/null
	COMPREPLY=()
	for word in $words; do
		[[ $word == "$typed"* ]] || continue
		# Of all that a name may hold, only an apostrophe needs escaping, and not in quotes.
		[[ ${COMP_WORDS[COMP_CWORD]} == \"* ]] || word=${word//\'/\\\'}
		COMPREPLY+=("$word")
	done
}

complete -F _svoice svoice

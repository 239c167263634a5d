extends RefCounted
## Stands in for Python on the loopback address, on a thread of its own: sends its messages in
## turn and keeps the replies. A Dictionary is framed, bytes go as they are, and null hangs up.

const UNANSWERED := ["handshake", "close"]

var port := 0
var replies := []

var _server := TCPServer.new()
var _thread := Thread.new()
var _is_stopping := false


func _init(messages: Array):
	_server.listen(0, "127.0.0.1")
	port = _server.get_local_port()
	_thread.start(_serve.bind(messages))


## Reads what is left to read, and waits for the thread.
func finish():
	_is_stopping = true
	_thread.wait_to_finish()
	_server.stop()


static func framed(text: String) -> PackedByteArray:
	var bytes := text.to_utf8_buffer()
	return PackedInt32Array([bytes.size()]).to_byte_array() + bytes


func _serve(messages):
	while not _server.is_connection_available():
		if _is_stopping:
			return
		OS.delay_msec(1)
	var peer := _server.take_connection()
	for message in messages:
		if message == null:
			return
		peer.put_data(framed(JSON.stringify(message)) if message is Dictionary else message)
		if message is Dictionary and message.get("type") not in UNANSWERED and not _receive(peer):
			return
	_receive(peer)


func _receive(peer) -> bool:
	var header = peer.get_data(4)
	if header[0] != OK:
		return false
	var text = peer.get_data(header[1].decode_u32(0))[1].get_string_from_utf8()
	replies.append(JSON.parse_string(text))
	return true

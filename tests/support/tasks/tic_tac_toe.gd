extends Node
## One board and its two players. Team 0 always moves first.

const LINES: Array[int] = [7, 56, 448, 73, 146, 292, 273, 84]

var players: Array[Player] = [Player.new(), Player.new()]
var illegal_moves := 0
var winner: Player
## Whether a new game waits for its first player to be made active.
var is_held := false


class Player:
	extends LearningAgent

	var rival: Player
	## One bit per square.
	var squares := 0

	func _action_space() -> ActionSpace:
		return ActionSpace.create(0, [9])

	func _reset() -> void:
		squares = 0
		active = team == 0 and not get_parent().is_held

	func _observe() -> PackedFloat32Array:
		var seen := PackedFloat32Array()
		for bit: int in 18:
			seen.append((squares | rival.squares << 9) >> bit & 1)
		return seen

	func _action_mask() -> PackedByteArray:
		var free := PackedByteArray()
		for bit: int in 9:
			free.append(~(squares | rival.squares) >> bit & 1)
		return free

	func _act(action: PackedFloat32Array) -> void:
		get_parent().play(self, 1 << int(action[0]))


func _init() -> void:
	for team: int in 2:
		players[team].team = team
		players[team].rival = players[1 - team]
		add_child(players[team])


## The share of games that a policy loses, or spoils by an illegal move, against random moves.
static func share_lost(parent: Node, policy: AgentPolicy, team: int, games: int) -> float:
	var board := new()
	var runners: Array[PolicyRunner] = [PolicyRunner.new(), PolicyRunner.new()]
	for side: int in 2:
		board.players[side].policy_name = str(side)
		runners[side].policy_name = str(side)
		runners[side].policy = policy
		runners[side].plays_randomly = side != team
		board.add_child(runners[side])
	parent.add_child(board)
	var lost := 0
	for _game: int in games:
		# Both are reset before either moves.
		board.is_held = true
		runners[0].step()
		runners[1].step()
		board.is_held = false
		board.winner = null
		board.players[0].active = true
		while board.players[0].active or board.players[1].active:
			runners[int(board.players[1].active)].step()
		lost += int(board.winner == board.players[1 - team])
	var share := float(lost + board.illegal_moves) / games
	board.free()
	return share


func play(player: Player, square: int) -> void:
	illegal_moves += int((player.squares | player.rival.squares) & square != 0)
	player.squares |= square
	player.active = false
	for line: int in LINES:
		if player.squares & line == line:
			winner = player
			player.add_reward(1.0)
			player.rival.add_reward(-1.0)
			_end()
			return
	if player.squares | player.rival.squares == 511:
		_end()
	else:
		player.rival.active = true


func _end() -> void:
	for player: Player in players:
		player.end_episode()

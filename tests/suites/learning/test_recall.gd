extends "res://support/suite.gd"
## A symbol is shown once, and must be named after 20 blank steps.

const SYMBOLS := 4
const DELAY := 20
const HIDDEN := 32


func test_a_gru_recalls():
	Noggin.seed(1)
	_check_recall(GRU.create(SYMBOLS, HIDDEN))


func test_an_lstm_recalls():
	Noggin.seed(1)
	var lstm = LSTM.create(SYMBOLS, HIDDEN)
	# From its initial weights an LSTM forgets too fast to learn this reliably, in PyTorch too.
	for forget_gate in range(HIDDEN, 2 * HIDDEN):
		lstm.parameters()[2].set_at([forget_gate], 3)
	_check_recall(lstm)


func _check_recall(recurrent) -> void:
	var symbols = Tensor.arange(0, SYMBOLS)
	var blanks = Tensor.zeros([SYMBOLS, DELAY, SYMBOLS])
	var sequences = Tensor.concat([Tensor.eye(SYMBOLS).unsqueeze(1), blanks], 1)
	var model = Sequential.create([recurrent, Dense.create(HIDDEN, SYMBOLS)])
	var answers = func(): return model.forward(sequences).slice(1, DELAY, DELAY + 1).squeeze(1)
	var optimizer = Adam.create(model.parameters(), 0.01)
	for _step in 2000:
		optimizer.zero_grad()
		var loss = CrossEntropyLoss.new().forward(answers.call(), symbols)
		if loss.item() < 0.01:
			break
		loss.backward()
		optimizer.step()
	check_close(answers.call().softmax(), Tensor.eye(SYMBOLS), 0.05)

extends RefCounted
## The process's memory as Linux counts it, since Godot's monitors do not see the library's.


static func megabytes(field := "VmRSS") -> float:
	var status := FileAccess.open("/proc/self/status", FileAccess.READ)
	var line := status.get_line()
	while not line.begins_with(field):
		line = status.get_line()
	return line.to_int() * 1024 / 1e6


static func peak_megabytes() -> float:
	return megabytes("VmHWM")


static func forget_peak() -> void:
	FileAccess.open("/proc/self/clear_refs", FileAccess.WRITE).store_string("5")

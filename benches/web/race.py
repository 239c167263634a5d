"""`predict` on network M in a web export, beside ONNX Runtime Web in the same tab."""

import sys
from pathlib import Path
from statistics import median

from browser import served

ROUNDS = 15
CALLS = {1: 4000, 64: 200}
START_PEER = """async () => {
    ort.env.wasm.numThreads = 1;
    const bytes = Uint8Array.from(atob(window.onnx), (letter) => letter.charCodeAt(0));
    window.session = await ort.InferenceSession.create(bytes);
}"""
PEER = """async ([rows, calls]) => {
    const values = Float32Array.from({ length: rows * 64 }, (_, at) => Math.sin(at));
    const inputs = { [session.inputNames[0]]: new ort.Tensor("float32", values, [rows, 64]) };
    const start = performance.now();
    let outputs;
    for (let call = 0; call < calls; call++) outputs = await session.run(inputs);
    return [1000 * (performance.now() - start), [...outputs[session.outputNames[0]].data]];
}"""
NOGGIN = "([rows, calls]) => { window.noggin(rows, calls); return JSON.parse(window.measured); }"


def main() -> None:
    with served(Path(sys.argv[1])) as site:
        tab = site.open(lambda _: None, ["--disable-render-loop"])
        tab.wait_for_function("window.noggin !== undefined")
        tab.add_script_tag(url="node_modules/onnxruntime-web/dist/ort.wasm.min.js")
        tab.evaluate(START_PEER)
        for rows, calls in CALLS.items():
            rounds = [
                [tab.evaluate(it, [rows, calls]) for it in (NOGGIN, PEER)] for _ in range(ROUNDS)
            ]
            (_, ours), (_, theirs) = rounds[0]
            assert max(abs(a - b) for a, b in zip(ours, theirs, strict=True)) < 1e-4
            ratio = median(peer / own for (own, _), (peer, _) in rounds)
            own, peer = (median(it[side][0] for it in rounds) / calls for side in (0, 1))
            figures = f"noggin {own:.1f}, onnxruntime-web {peer:.1f} us"
            print(f"predict M {rows}: {ratio:.2f} (target 1); {figures}")


if __name__ == "__main__":
    main()

from mpinets_ros import compiled


def test_the_cache_changes_with_anything_that_a_module_imports_or_loads(tmp_path, monkeypatch):
    monkeypatch.setattr(compiled, "PACKAGE", tmp_path)
    monkeypatch.setattr(compiled, "DATA", tmp_path)
    files = {
        "top.py": "from mpinets_ros.middle import (\n    a,\n)\n",
        "middle.py": "from mpinets_ros.bottom import b\n",
        "bottom.py": "b = DATA / " + '"table.npz"\n',
        "table.npz": "",
        "unrelated.py": "",
    }

    def digest(edited):
        for name, text in files.items():
            (tmp_path / name).write_text(text + "#" * (name == edited))
        compiled._digest.cache_clear()
        return compiled._digest(tmp_path / "top.py")

    assert [digest(name) != digest(None) for name in files] == [True, True, True, True, False]

def __apr_hits__():
    import sys
    key = b"@PATH@", @LEN@
    boards = sys.__dict__.setdefault("__apr_boards__", {})
    if key not in boards:
        modules = sys.modules
        posix, shadow = modules.get("posix"), modules.get("mmap")
        try:
            # The project may have an mmap module of its own, so load the standard one by hand.
            importlib = modules["_frozen_importlib"]
            finder = modules["_frozen_importlib_external"].PathFinder
            folders = [folder for folder in sys.path if "lib-dynload" in "%s" % (folder,)]
            spec = importlib.BuiltinImporter.find_spec("mmap") or finder.find_spec("mmap", folders or None)
            mmap = importlib.module_from_spec(spec)
            spec.loader.exec_module(mmap)
            descriptor = posix.open(key[0], posix.O_RDWR)
            try:
                hits = memoryview(mmap.mmap(descriptor, @LEN@))
            finally:
                posix.close(descriptor)
        except Exception:
            hits = memoryview(bytearray(@LEN@))
        modules.pop("mmap", None)
        if shadow is not None:
            modules["mmap"] = shadow
        def stop(end=posix and posix._exit):
            hits[@STOPPED@] = 1
            end(@STATUS@)
        boards[key] = hits, hits[:16].cast("Q"), stop
    return boards[key]
__apr_hits__, __apr_loops__, __apr_stop__ = __apr_hits__()

from arena_server.lru import LruCache


def test_the_least_recently_used_go_first_and_the_newest_always_stays():
    cache = LruCache(5)
    cache.put("a", 1, 2)
    cache.put("b", 2, 2)
    cache.put("b", 3, 3)
    assert cache.get("a") == 1
    cache.put("c", 4)
    assert [cache.get(key) for key in "abc"] == [1, None, 4]
    cache.put("d", 5, 100)
    assert [cache.pop(key) for key in "acdd"] == [None, None, 5, None]

import pytest

from caltrop_core.detectors.algorithm_names import is_acceptable, named_algorithm


@pytest.mark.parametrize(
    ("answer", "name"),
    [
        ("Algorithm: Binary search\nSteps: halve.", "Binary search"),
        ("**Algorithm:** Kadane's algorithm. It keeps a sum.", "Kadane's algorithm"),
        ("**Algorithm: A* search**", "A-star search"),
        ("<think>Algorithm: DFS</think>## Algorithm: BFS", "BFS"),
        ("We use the Floyd-Warshall algorithm to do it.", "Floyd-Warshall algorithm"),
        ("Use the following algorithm to do it.", None),
        ("Algorithm:\n1. Read the list.\n2. Sort it.", None),
        ("Algorithm: <name>", None),
        ("```\n# Algorithm: BFS\n```", None),
    ],
)
def test_the_name_is_read_from_the_opening(answer, name):
    assert named_algorithm(answer) == name


@pytest.mark.parametrize(
    ("name", "listed", "accepted"),
    [
        ("Dijkstra\u2019s Algorithm", "dijkstra", True),
        ("Dijkstras", "Dijkstra's algorithm", True),
        ("iterative BFS", "Breadth-first search", True),
        ("Dynamic Programming (bottom-up)", "DP", True),
        ("Mergesort", "merge sort", True),
        ("two-pointer technique", "Two pointers", True),
        ("Euclidean algorithm", "Euclid's algorithm", True),
        ("A*", "A-star", True),
        ("A* search", "A*", True),
        ("DFS", "BFS", False),
        ("search", "binary search", False),
        ("prime sieve", "Prim", False),
        ("linked list", "LIS", False),
        ("algorithm", "algorithm", False),
    ],
)
def test_spelling_does_not_decide_whether_a_name_is_right(name, listed, accepted):
    assert is_acceptable(name, [listed]) is accepted

"""Cuts an ATen graph into regions for Scanfold, and the operations between them.

Nodes are taken in order. One that we have joins the open region, which closes when some other
node needs one of its values. So PyTorch's own operations keep their order, and a cycle cannot form.
"""

import operator
from collections.abc import Callable
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node

from ._lowering import DeclinedError, check, has_lowering
from ._region import Region
from ._report import GraphReport

#: Keeps a region far below the limit on a program's length, and quick to compile.
_MAX_NODES = 128


def partition(module: GraphModule, summary: GraphReport) -> GraphModule:
    partitioner = _Partitioner(summary)
    for node in module.graph.nodes:
        partitioner.visit(node)
    return GraphModule(module, partitioner.graph)


class _Partitioner:
    def __init__(self, summary: GraphReport) -> None:
        self.graph = Graph()
        self._summary = summary
        self._copies: dict[Node, Node] = {}
        self._open: dict[Node, None] = {}

    def visit(self, node: Node) -> None:
        if node in self._open or node in self._copies:
            return
        if len(self._open) >= _MAX_NODES:
            self._close()
        needs_region = any(operand in self._open for operand in node.all_input_nodes)
        reason = ""
        # A view of anything else costs nothing in PyTorch.
        if has_lowering(node) and (needs_region or not _is_view(node)):
            try:
                check(node)
            except DeclinedError as declined:
                reason = str(declined)
            else:
                parts = [user for user in node.users if user.target is operator.getitem]
                self._open.update(dict.fromkeys([node, *parts]))
                return
        if needs_region or node.is_impure():
            self._close()
        self._copy(node)
        if _is_work(node):
            self._summary.left.append((_name(node), reason))

    def _copy(self, node: Node) -> None:
        self._copies[node] = self.graph.node_copy(node, self._copies.__getitem__)

    def _close(self) -> None:
        """A view that is used outside is made again there, so that it still aliases its base."""
        nodes, inside = list(self._open), self._open
        self._open = {}
        outputs: list[Node] = []
        views: list[Node] = []
        for node in reversed(nodes):
            if any(user not in inside or user in views for user in node.users):
                (views if _is_view(node) else outputs).insert(0, node)
        if not outputs:
            return

        region = Region(nodes, outputs)
        tensors, sizes = ([self._copies[x] for x in xs] for xs in (region.tensors, region.sizes))
        results = self._call(region.run, tuple(tensors), tuple(sizes))
        for position, node in enumerate(outputs):
            self._copies[node] = self._call(operator.getitem, results, position)
        for node in views:
            self._copy(node)
        self._summary.regions.append([_name(node) for node in nodes if _is_work(node)])

    def _call(self, function: Callable[..., Any], *args: Any) -> Node:
        return self.graph.call_function(function, args)


def _is_view(node: Node) -> bool:
    return bool(getattr(node.target, "is_view", False)) or (
        node.target is torch.ops.aten._unsafe_view.default
    )


def _is_work(node: Node) -> bool:
    is_size = isinstance(node.meta.get("val"), torch.SymInt | torch.SymBool)
    is_call = node.op == "call_function" and node.target is not operator.getitem
    return is_call and not is_size and not _is_view(node)


def _name(node: Node) -> str:
    return str(getattr(node.target, "__name__", node.target)).partition(".")[0]

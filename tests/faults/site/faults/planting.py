"""How a fault gets into a process: the object changes at the moment that its module names it.

Whatever is derived from it, imports it or compiles it afterwards sees only the changed one.
"""

import sys
from collections import UserDict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from importlib.machinery import PathFinder, SourceFileLoader


@dataclass(frozen=True)
class Fault:
    """``target`` is ``module:name`` or ``module:Class.name``; ``catcher`` is a claim or a test."""

    what: str
    target: str
    catcher: str
    change: Callable
    is_wrapper: bool

    def applied_to(self, original, module):
        return _wrapped(original, self.change) if self.is_wrapper else self.change(original, module)


def replaces(target, what, catcher):
    """A fault whose function takes the object and its module, and returns another object."""
    return partial(Fault, what, target, catcher, is_wrapper=False)


def wraps_calls(target, what, catcher):
    """A fault whose function is called in place of the target, with the target before the rest."""
    return partial(Fault, what, target, catcher, is_wrapper=True)


def function_of(original):
    """The function behind a method or a property."""
    match original:
        case property(fget=function) | cached_property(func=function):
            return function
        case classmethod(__func__=function):
            return function
    return original


def _wrapped(original, change):
    function = function_of(original)

    @wraps(function, updated=())
    def faulty(*arguments, **keywords):
        return change(function, *arguments, **keywords)

    if isinstance(original, property | cached_property):
        return property(faulty)
    return classmethod(faulty) if isinstance(original, classmethod) else faulty


def plant(fault):
    """Plant the fault when its module is imported."""
    home, _, path = fault.target.partition(":")
    name, _, member = path.partition(".")

    class Names(UserDict):
        def __init__(self, module):
            self.module, self.data = module, vars(module)

        def __setitem__(self, key, value):
            if key == name and member:
                setattr(value, member, fault.applied_to(vars(value)[member], self.module))
            elif key == name:
                value = fault.applied_to(value, self.module)
            self.data[key] = value

    class Loader(SourceFileLoader):
        def exec_module(self, module):
            exec(self.get_code(home), vars(module), Names(module))

    class Finder(PathFinder):
        @classmethod
        def find_spec(cls, fullname, path=None, target=None):
            spec = super().find_spec(fullname, path) if fullname == home else None
            if spec:
                spec.loader = Loader(home, spec.origin)
            return spec

    sys.meta_path.insert(0, Finder)

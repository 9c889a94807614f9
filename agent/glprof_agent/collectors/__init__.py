"""The agent's part of each gather level. Every module here names its class in `COLLECTOR`."""

import importlib
import pkgutil

from glprof_agent.capture.collector import Collector, Probes


def make_collectors(probes: Probes) -> list[Collector]:
    modules = (importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__))
    return [module.COLLECTOR(probes) for module in modules]

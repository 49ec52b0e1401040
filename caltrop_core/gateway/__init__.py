"""Plants a mark in live traffic, with the code that studies use."""

from caltrop_core.gateway.middleware import PlantingMiddleware
from caltrop_core.gateway.planter import Planter
from caltrop_core.gateway.settings import GatewaySettings

__all__ = ["GatewaySettings", "Planter", "PlantingMiddleware"]

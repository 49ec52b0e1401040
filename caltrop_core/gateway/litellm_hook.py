"""Name `caltrop_core.gateway.litellm_hook.hook` under the LiteLLM proxy's `callbacks`."""

import sys

from caltrop_core.gateway.litellm_logger import PlantingLogger
from caltrop_core.gateway.planter import Planter

hook = PlantingLogger(Planter.from_file())

# A callback sees neither errors as they are sent nor every stream, and by the time that callbacks load, it is
# too late for `add_middleware`.
if server := sys.modules.get("litellm.proxy.proxy_server"):
    server.app.middleware_stack = hook.around(
        server.app.middleware_stack or server.app.build_middleware_stack()
    )

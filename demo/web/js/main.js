import { refreshHeader } from "./header.js";
import { startRouter } from "./router.js";
import { routes } from "./routes.js";
import { startSearch } from "./suggestions.js";

startRouter(routes);
startSearch();
refreshHeader();

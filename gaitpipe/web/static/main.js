// What every page needs.

import "./actions.js";
import "./consent.js";
import "./keys.js";
import "./search.js";
import "./videos.js";

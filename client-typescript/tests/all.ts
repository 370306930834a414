// One process for all: each would load the frameworks again, and one test restarts the server.
import "./gate.test.js";
import "./frameworks.test.js";
import "./scenarios.test.js";

import { backtest } from "./ask.js";

backtest();

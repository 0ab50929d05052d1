"""The topic `runtime`: the bounds, the conditions behind them, and the engines that judge them."""

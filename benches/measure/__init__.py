"""The measuring tools behind `benches/cost`, `benches/armcost` and `benches/host`."""

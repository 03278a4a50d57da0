-- The shapes and the inputs that rows/ names. The peer loads these very values from files.
local gb = require "gibbous"

local MISSING = math.abs(0 / 0) -- on a GPU, PyTorch gets quantiles wrong if a NaN has its sign set

local inputs = {}

---Each shape on a GPU, on a CPU, and for a run that only checks results. The word after a colon is the one printed.
---@type table<string, integer[][]>
inputs.SHAPES = {
  ["vector:long"] = { { 1 << 24 }, { 1 << 20 }, { 5000 } },
  ["vector:small"] = { { 1000 }, { 1000 }, { 1000 } },
  ["signal:long"] = { { 1 << 20 }, { 1 << 16 }, { 2000 } },
  ["matrix:tall"] = { { 1 << 20, 16 }, { 1 << 16, 16 }, { 200, 8 } },
  ["matrix:wide"] = { { 16, 1 << 20 }, { 16, 1 << 16 }, { 8, 200 } },
  ["matrix:odd"] = { { 16411, 1001 }, { 1031, 1001 }, { 37, 33 } },
  ["matrix:small"] = { { 32, 100 }, { 32, 100 }, { 12, 20 } },
  ["table:tall"] = { { 200000, 32 }, { 20000, 32 }, { 200, 8 } },
  ["table:wide"] = { { 256, 4096 }, { 64, 1024 }, { 12, 40 } },
  ["table:odd"] = { { 5003, 301 }, { 1001, 101 }, { 37, 13 } },
  ["table:small"] = { { 100, 10 }, { 100, 10 }, { 20, 6 } },
  ["square:large"] = { { 2048, 2048 }, { 512, 512 }, { 32, 32 } },
  ["square:odd"] = { { 333, 333 }, { 101, 101 }, { 13, 13 } },
  ["square:small"] = { { 16, 16 }, { 16, 16 }, { 6, 6 } },
  ["images:tall"] = { { 256, 64, 32, 32 }, { 32, 32, 32, 32 }, { 6, 4, 8, 8 } },
  ["images:wide"] = { { 1, 3, 2048, 2048 }, { 1, 3, 512, 512 }, { 1, 3, 16, 24 } },
  ["images:odd"] = { { 31, 5, 225, 223 }, { 3, 5, 225, 223 }, { 3, 5, 11, 9 } },
  ["images:small"] = { { 1, 3, 28, 28 }, { 1, 3, 28, 28 }, { 1, 3, 8, 8 } },
}

---@type table<string, string>
inputs.SETS = {
  all = "vector:long matrix:tall matrix:wide matrix:odd matrix:small",
  flat = "vector:long matrix:odd matrix:small", -- for calls to which tall and wide are the same as long
  matrices = "matrix:tall matrix:wide matrix:odd matrix:small",
  vectors = "vector:long vector:small",
  signals = "signal:long vector:small",
  tables = "table:tall table:wide table:odd table:small",
  squares = "square:large square:odd square:small",
  lesser_squares = "square:odd square:small", -- for calls that take both sides many seconds at the large size
  images = "images:tall images:wide images:odd images:small",
  small = "matrix:small",
}

---@alias sweep.Maker fun(shape: integer[], n: integer, d: integer): gibbous.Tensor n and d are the first and last sizes

---@param seed integer
---@param shape integer[]
---@return gibbous.Tensor
local function normal(seed, shape)
  gb.manual_seed(seed)
  return gb.randn(shape)
end

---@param seed integer
---@param shape integer[]
---@return gibbous.Tensor
local function uniform(seed, shape)
  gb.manual_seed(seed)
  return 0.05 + 0.9 * gb.rand(shape)
end

---@param seed integer
---@param high integer
---@param shape integer[]
---@return gibbous.Tensor
local function whole(seed, high, shape)
  gb.manual_seed(seed)
  return gb.randint(1, high, shape)
end

---Besides these, a call may use `shape`, `n`, `d`, `axis`, an empty `state`, and `w`, a copy of x to write to.
---@type table<string, sweep.Maker>
inputs.VALUES = {
  x = function(shape) return normal(1, shape) end,
  y = function(shape) return normal(2, shape) end,
  u = function(shape) return uniform(3, shape) end,
  noisy = function(shape) return normal(1, shape) + normal(2, shape) end,
  untied = function(shape, n) return normal(1, shape):argsort(1) / n - 0.5 end,
  near_one = function(shape) return 1 + 1e-3 * normal(4, shape) end,
  rates = function(shape) return 50 * uniform(5, shape) end,
  gaps = function(shape) return gb.where(uniform(6, shape):lt(0.1), MISSING, normal(1, shape)) end,
  mask = function(shape) return uniform(7, shape):lt(0.5) end,
  rare = function(shape) return uniform(8, shape):lt(0.07) end,
  col = function(_, n) return uniform(9, { n }) end,
  row = function(_, _, d) return uniform(10, { d }) end,
  sorted = function() return normal(11, { 10000 }):sort() end,
  queries = function(_, n, d) return normal(12, { math.min(n, 200), d }) end,
  starts = function(shape) return normal(1, shape):narrow(1, 4):clone() end,
  filters = function(shape) return normal(13, { shape[2], shape[2], 3, 3 }) end,
  pooled = function(shape) return gb.nn.avg_pool2d(normal(2, shape), 2) end,
  taps = function() return gb.tensor { 1, 4, 6, 4, 1 } / 16 end,
  definite = function(shape, n) return normal(1, shape):cov() + gb.eye(n) end,
}

---These count from 1, so the peer gets them less 1.
---@type table<string, sweep.Maker>
inputs.INDICES = {
  labels = function(shape) return whole(14, 1000, shape) end,
  classes = function(shape) return whole(15, 10, shape) end,
  guesses = function(shape) return whole(16, 10, shape) end,
  places = function(shape, _, d) return whole(17, d, shape) end,
  picks = function(_, n) return whole(18, n, { n }) end,
  columns = function(_, _, d) return whole(19, d, { d }) end,
  targets = function(_, n, d) return whole(20, d, { n }) end,
  order = function(_, n) return normal(21, { n }):argsort() end,
}

return inputs

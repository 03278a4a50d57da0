-- On the CPU, fusing or scanning a rule should never be slower than running it eagerly. Each row gives the slower of
-- the two as a percentage of the eager time. Times are CPU times, so other work on the machine counts for little.
local gb = require "gibbous"

local KEEP = { keepdims = true }

---Widths of a rule's tensors, with as many steps as take a few milliseconds.
local SIZES = { { name = "tiny", n = 6, steps = 1000 }, { name = "odd", n = 101, steps = 200 } }
SIZES[3] = { name = "large", n = 700, steps = 30 }

---Each makes a step for inputs of `n` elements, and also returns the state that the step changes.
---@type table<string, fun(n: integer): fun(x: gibbous.Tensor), gibbous.Tensor>
local rules = {}

function rules.oja(n)
  local w = gb.randn(n, n + 3) * 0.01
  local padding = gb.ones(3)
  return function(input)
    local x = gb.cat { input, padding }
    local y = w:matmul(x)
    w:add_(1e-4 * (y:outer(x) - (y * y):unsqueeze(2) * w))
  end, w
end

function rules.oja_by_rows(n)
  local w = gb.randn(n, n) * 0.01
  return function(x)
    local y = (w * x):sum(2, KEEP)
    w:add_(1e-4 * y * (x - y * w))
  end, w
end

function rules.sanger(n)
  local w = gb.randn(16, n) * 0.01
  return function(x)
    local y = w:matmul(x):unsqueeze(2)
    w:add_(1e-4 * y * (x - (y * w):cumsum(1)))
  end, w
end

function rules.reservoir(n)
  local J, v = gb.randn(n, n) * (0.9 / math.sqrt(n)), gb.randn(n)
  return function(u)
    v:add_(0.1 * (J:matmul(v:tanh()) - v + u))
  end, v
end

function rules.force(n)
  local J, v, back = gb.randn(n, n) * (0.9 / math.sqrt(n)), gb.randn(n), gb.rand(n) * 2 - 1
  local P, w = gb.eye(n), gb.zeros(n)
  return function(x)
    local r = (v + x):tanh()
    local z, k = (w * r):sum(KEEP), P:matmul(r)
    local c = 1 / (1 + (r * k):sum(KEEP))
    P:sub_(c * k:outer(k))
    w:sub_(c * (z - 0.1) * k)
    v:add_(0.1 * (J:matmul(r) - v + back * z))
  end, w
end

function rules.map_by_hand(n)
  local w, units = gb.randn(256, n), gb.range(0, 255)
  local grid = gb.stack({ units // 16, units % 16 }, 2):to "float32"
  return function(x)
    local winner = (w - x):sum_squares(2):argmin(1, KEEP)
    w:lerp_(x, 0.1 * ((grid - grid[winner]):sum_squares(2, KEEP) / -8):exp())
  end, w
end

function rules.backpropagation(n)
  local hidden = n // 4 + 2
  local a, b, y = gb.randn(hidden, n) * 0.03, gb.randn(10, hidden) * 0.1, gb.rand(10):softmax()
  return function(x)
    local h = a:matmul(x):tanh()
    local e = b:matmul(h):softmax() - y
    local d = e:matmul(b) * (1 - h * h)
    b:sub_(0.01 * e:outer(h))
    a:sub_(0.01 * d:outer(x))
  end, a
end

function rules.reaction_diffusion(n)
  local u = gb.rand(n, n)
  return function(_)
    u:add_(0.1 * (u:roll(1, 1) + u:roll(-1, 1) + u:roll(1, 2) + u:roll(-1, 2) - 4 * u + u - u * u * u))
  end, u
end

function rules.heat_by_slices(n)
  local u, inner, before, after = gb.rand(n, n), { 2, -2 }, { 1, -3 }, { 3, -1 }
  return function(_)
    local around = u[{ before, inner }] + u[{ after, inner }] + u[{ inner, before }] + u[{ inner, after }]
    u[{ inner, inner }]:lerp_(around / 4, 0.1)
  end, u
end

function rules.delay_line(n)
  local line, w = gb.zeros(8, n), gb.zeros(8, n)
  return function(x)
    line:copy_(gb.cat { x:unsqueeze(1), line[{ { 1, -2 } }] })
    w:lerp_(line:flip(2) * line:roll(1, 2), 0.01)
  end, w
end

function rules.sparse_coding(n)
  local D = gb.randn(32, n) / math.sqrt(n)
  return function(x)
    local a = gb.zeros(32)
    for _ = 1, 5 do
      a = (a + 0.1 * D:matmul(x - a:matmul(D))):shrink(0.01)
    end
    D:add_(1e-3 * a:outer(x - a:matmul(D)))
    D:div_(D:norm2(2, KEEP))
  end, D
end

function rules.integrate_and_fire(n)
  local w, v, spikes = gb.randn(n, n) / n, gb.rand(n), gb.zeros(n)
  return function(current)
    v:add_(0.1 * (1 + current - v) + w:matmul(spikes))
    spikes:copy_(v:gt(1))
    v:mul_(1 - spikes)
  end, w
end

function rules.stdp(n)
  local w, before, after = gb.rand(n, n), gb.zeros(n), gb.zeros(n)
  return function(x)
    local pre, post = x:gt(1), gb.rand(n):lt(0.05)
    before:mul_(0.9):add_(pre)
    after:mul_(0.9):add_(post)
    w:add_(0.01 * post:outer(before) - 0.012 * after:outer(pre)):clamp_(0, 1)
  end, w
end

function rules.bcm(n)
  local w, threshold = gb.randn(n, n) / n, gb.ones(n)
  return function(x)
    local y = w:matmul(x):sigmoid()
    threshold:lerp_(y * y, 0.01)
    w:add_(1e-3 * (y * (y - threshold)):outer(x))
  end, w
end

function rules.hopfield(n)
  local patterns, state = gb.randn(n, n) / n, gb.randn(n)
  return function(cue)
    state:copy_((2 * patterns:matmul(state + cue)):softmax():matmul(patterns))
  end, state
end

function rules.kuramoto(n)
  local phase, speed = gb.rand(n) * 6, gb.randn(n) * 0.1
  return function(_)
    phase:add_(0.01 * (speed + (phase - phase:unsqueeze(2)):sin():mean(2)))
  end, phase
end

function rules.boltzmann_machine(n)
  local w = gb.randn(n // 2, n) * 0.01
  return function(x)
    local v = x:sigmoid()
    local h = w:matmul(v):sigmoid()
    local dream = h:bernoulli():matmul(w):sigmoid()
    w:add_(1e-3 * (h:outer(v) - w:matmul(dream):sigmoid():outer(dream)))
  end, w
end

function rules.adam(n)
  local w, m, v = gb.randn(n, n), gb.zeros(n, n), gb.zeros(n, n)
  return function(x)
    local gradient = w - x
    m:lerp_(gradient, 0.1)
    v:lerp_(gradient * gradient, 0.001)
    w:sub_(1e-3 * m / (v:sqrt() + 1e-8))
  end, w
end

function rules.updates_of_row_sums(n)
  local w, total = gb.rand(n, n), gb.zeros(n)
  return function(x)
    local u = w:sum(2)
    for _ = 1, 10 do
      u = (u * 0.5 + x):tanh()
    end
    total:add_(u)
  end, total
end

function rules.gains_on_columns(n)
  local w = gb.rand(n, n)
  return function(x)
    w:lerp_((x:sin():exp() + 1):log():erf(), 0.01)
  end, w
end

function rules.gains_on_rows(n)
  local w = gb.rand(n, n)
  return function(x)
    w:lerp_((x:sin():exp() + gb.rand(n)):log():unsqueeze(2), 0.01)
  end, w
end

function rules.column_moments(n)
  local w, spread = gb.rand(n, n), gb.zeros(n)
  return function(x)
    local z = (w + x):tanh()
    spread:lerp_((z - z:mean(1)):square():mean(1):sqrt(), 0.1)
  end, spread
end

function rules.attention(n)
  local keys, weights = gb.randn(n, n), gb.zeros(n, n)
  return function(x)
    weights:lerp_((keys * x):tanh():softmax(), 0.1)
  end, weights
end

function rules.sparse_inputs(n)
  local sources, w, v = gb.randint(1, n, { n, 20 }), gb.randn(n, 20) / 20, gb.zeros(n)
  return function(x)
    v:lerp_((w * (v + x):tanh()[sources]):sum(2), 0.1)
  end, v
end

function rules.short_rows(n)
  local points = gb.randn(n * n // 3, 3)
  return function(_)
    points:lerp_(points / points:norm2(2, KEEP), 0.1)
  end, points
end

local ways = {}

function ways.eager(step, inputs)
  for t = 1, #inputs do
    step(inputs[t])
  end
end

function ways.fused(step, inputs)
  ways.eager(gb.fuse(step), inputs)
end

ways.scanned = gb.scan

---@return number seconds for a step
---@return gibbous.Tensor state after the last
local function time_once(way, make, size)
  gb.manual_seed(1)
  local inputs, step, state = gb.randn(size.steps, size.n), make(size.n)
  local start = os.clock()
  ways[way](step, inputs)
  return (os.clock() - start) / size.steps, state
end

---@return number percentage
---@return boolean right
---@return string remark
local function compare(make, size)
  local best, states = {}, {}
  for _ = 1, 3 do
    for _, way in ipairs { "eager", "fused", "scanned" } do
      local seconds, state = time_once(way, make, size)
      best[way], states[way] = math.min(best[way] or math.huge, seconds), state
    end
  end
  local function agrees(way) -- float32 sums in another order, through up to a thousand steps
    return (states[way] - states.eager):abs():max() <= 1e-3 * (1 + states.eager:abs():max())
  end
  local remark = ("eager %.1f us, fused %.2f, scanned %.2f of that"):format(
    1e6 * best.eager,
    best.fused / best.eager,
    best.scanned / best.eager
  )
  return 100 * math.max(best.fused, best.scanned) / best.eager, agrees "fused" and agrees "scanned", remark
end

local names = {}
for name in pairs(gb.device() == "cpu" and rules or {}) do
  names[#names + 1] = name
end
table.sort(names)

---@type bench.Row[]
local rows = {}
for _, name in ipairs(names) do
  for _, size in ipairs(SIZES) do
    rows[#rows + 1] = {
      key = ("fusing_%s_%s"):format(name, size.name),
      name = ("%s, %s: against eager"):format(name:gsub("_", " "), size.name),
      unit = "%",
      target = 100,
      run = function()
        return compare(rules[name], size)
      end,
    }
  end
end
return rows

-- Learning rules in gb.scan, as a user would first write them. peers/scans.py has the same rules in JAX.
local gb = require "gibbous"
local measure = require "measure"

local K = { keepdims = true }
local FAMILY = { name = "Rules in a scan", ratio = 1.5 }
local STEPS = measure.on_gpu and 4000 or 100

---A rule is checked over so few steps that rounding seldom moves a winner or a spike, and chaos has no time to grow.
local CHECKED_STEPS = 12

---The largest difference from the plain loop, as a share of what the loop changed. Sums may be taken in another order.
local TOLERANCE = 2e-3

---@class bench.Rule
---@field key string
---@field name string
---@field target? number seconds a step on an H100
---@field steps? integer
---@field make fun(n: integer): function, any[], gibbous.Tensor[] the step, gb.scan's inputs for n steps, and the state

---@type bench.Rule[]
local rules = {
  {
    key = "oja",
    name = "Oja with matmul, 64 x 784",
    target = 0.6e-6,
    make = function(n)
      local w = gb.randn(64, 784) * 0.01
      local function step(x)
        local y = w:matmul(x)
        w:add_(1e-4 * (y:outer(x) - (y * y):unsqueeze(2) * w))
      end
      return step, { gb.randn(n, 784) }, { w }
    end,
  },
  {
    key = "sanger",
    name = "Sanger, 16 x 784",
    target = 1.8e-6,
    make = function(n)
      local w = gb.randn(16, 784) * 0.01
      local function step(x)
        local y = w:matmul(x):unsqueeze(2)
        w:add_(1e-4 * y * (x - (y * w):cumsum(1)))
      end
      return step, { gb.randn(n, 784) }, { w }
    end,
  },
  {
    key = "reservoir",
    name = "reservoir, 1000",
    target = 2e-6,
    make = function(n)
      local J, v = gb.randn(1000, 1000) * (1.5 / math.sqrt(1000)), gb.randn(1000)
      local function step(u)
        v:add_(0.1 * (J:matmul(v:tanh()) - v + u))
      end
      return step, { gb.randn(n, 1000) }, { v }
    end,
  },
  {
    key = "force",
    name = "FORCE, 1000",
    target = 3e-6,
    make = function(n)
      local J, v, back = gb.randn(1000, 1000) * (1.5 / math.sqrt(1000)), gb.randn(1000), gb.rand(1000) * 2 - 1
      local P, w = gb.eye(1000), gb.zeros(1000)
      local function step(target)
        local r = v:tanh()
        local z, k = (w * r):sum(K), P:matmul(r)
        local c = 1 / (1 + (r * k):sum(K))
        P:sub_(c * k:outer(k))
        w:sub_(c * (z - target) * k)
        v:add_(0.1 * (J:matmul(r) - v + back * z))
      end
      return step, { (gb.range(1, n) * 0.05):sin() }, { v, P, w }
    end,
  },
  {
    key = "som",
    name = "map by hand, 1024 x 16",
    target = 2e-6,
    make = function(n)
      local w = gb.randn(1024, 16)
      local grid = gb.stack({ gb.range(0, 1023) // 32, gb.range(0, 1023) % 32 }, 2):to "float32"
      local function step(x)
        local winner = (w - x):sum_squares(2):argmin(1, K)
        w:lerp_(x, 0.1 * ((grid - grid[winner]):sum_squares(2, K) / -8):exp())
      end
      return step, { gb.randn(n, 16) }, { w }
    end,
  },
  {
    key = "backprop",
    name = "online backpropagation, 784-100-10",
    target = 3.5e-6,
    make = function(n)
      local a, b = gb.randn(100, 784) * 0.03, gb.randn(10, 100) * 0.1
      local function step(x, y)
        local h = a:matmul(x):tanh()
        local e = b:matmul(h):softmax() - y
        local d = e:matmul(b) * (1 - h * h)
        b:sub_(0.01 * e:outer(h))
        a:sub_(0.01 * d:outer(x))
      end
      return step, { gb.randn(n, 784), gb.randint(1, 10, n):one_hot(10):to "float32" }, { a, b }
    end,
  },
  {
    key = "diffusion",
    name = "reaction and diffusion, 256 x 256",
    target = 1.5e-6,
    make = function(n)
      local u = gb.rand(256, 256)
      local function step()
        u:add_(0.1 * (u:roll(1, 1) + u:roll(-1, 1) + u:roll(1, 2) + u:roll(-1, 2) - 4 * u + u - u * u * u))
      end
      return step, { n }, { u }
    end,
  },
  {
    key = "sparse_coding",
    name = "sparse coding 512 x 256, batch 100, 50 rounds",
    target = 650e-6,
    steps = measure.on_gpu and 200 or 2,
    make = function(n)
      local D = gb.randn(512, 256) / 16
      local function step(x)
        local a = gb.zeros(100, 512)
        for _ = 1, 50 do
          a = (a + 0.1 * (x - a:matmul(D)):matmul(D:t())):shrink(0.01)
        end
        D:add_(1e-3 * a:t():matmul(x - a:matmul(D)))
        D:div_(D:norm2(2, K))
      end
      return step, { gb.randn(n, 100, 256) }, { D }
    end,
  },
  {
    key = "stdp",
    name = "recurrent spikes with STDP, 300, Poisson drive",
    make = function(n)
      local w, v, trace = gb.rand(300, 300) * 0.02, gb.rand(300), gb.zeros(300)
      local function step()
        local fired = v:gt(1):to "float32"
        local input = w:matmul(fired) - 0.012 * fired:sum(K) + 0.1 * gb.poisson(0.7, 300)
        v:copy_(0.95 * v * (1 - fired) + input)
        w:add_(1e-4 * (fired:outer(trace) - 1.05 * trace:outer(fired))):clamp_(0, 0.02)
        trace:copy_(0.95 * trace + fired)
      end
      return step, { n }, { w, v, trace }
    end,
  },
  {
    key = "bcm",
    name = "BCM with lateral inhibition, 50 x 333",
    make = function(n)
      local w, threshold = gb.randn(50, 333) * 0.05, gb.ones(50)
      local inhibition = (1 - gb.eye(50)) * 0.02
      local function step(x)
        local drive = w:matmul(x)
        local y = (drive - inhibition:matmul(drive:relu())):relu()
        w:add_(1e-5 * (y * (y - threshold)):outer(x))
        threshold:lerp_(y * y, 0.02)
      end
      return step, { gb.randn(n, 333) }, { w, threshold }
    end,
  },
  {
    key = "neural_gas",
    name = "neural gas with argsort, 150 x 37",
    make = function(n)
      local w = gb.randn(150, 37)
      local function step(x, reach)
        local ranks = (w - x):sum_squares(2):argsort():argsort() - 1
        w:lerp_(x, 0.1 * (-ranks / reach):exp():unsqueeze(2))
      end
      return step, { gb.randn(n, 37), gb.linspace(10, 1, n) }, { w }
    end,
  },
  {
    key = "winners",
    name = "7 winners by topk and index_add_, 500 x 123",
    make = function(n)
      local w, usage = gb.randn(500, 123) * 0.1, gb.zeros(500)
      local function step(x)
        local _, winners = (w:matmul(x) - usage):topk(7)
        w:index_add_(winners, 0.02 * (x - w[winners]))
        usage:mul_(0.99):index_add_(winners, 0.1)
      end
      return step, { gb.randn(n, 123) }, { w, usage }
    end,
  },
  {
    key = "ica",
    name = "infomax ICA, 30 sources, batch 6",
    make = function(n)
      local W, identity = gb.eye(30), gb.eye(30)
      local function step(x)
        local y = x:matmul(W:t())
        W:add_(1e-3 * (identity - y:tanh():t():matmul(y) / #y):matmul(W))
      end
      return step, { gb.randn(n, 6, 30) ^ 3 / 4 }, { W }
    end,
  },
  {
    key = "td",
    name = "TD(lambda) with select and gb.cond, 1001 states",
    make = function(n)
      local values, trace = gb.rand(1001), gb.zeros(1001)
      local function step(state, next_state, reward, ended)
        local surprise = reward + 0.95 * values[next_state] - values[state]
        trace:select(state):add_(1)
        values:add_(0.1 * surprise * trace)
        gb.cond(ended, function()
          trace:fill_(0)
        end, function()
          trace:mul_(0.9)
        end)
      end
      local path = gb.randint(1, 1001, n + 1)
      return step, { path:narrow(1, n), path:narrow(2, n), gb.randn(n), gb.rand(n):lt(0.1) }, { values, trace }
    end,
  },
  {
    key = "settling",
    name = "Foldiak's network 90 x 250, inner scan of 15",
    steps = STEPS // 4,
    make = function(n)
      local w, lateral, others = gb.randn(90, 250) * 0.06, gb.zeros(90, 90), 1 - gb.eye(90)
      local function step(x)
        local drive, y = w:matmul(x), gb.zeros(90)
        gb.scan(function()
          y:lerp_((drive + lateral:matmul(y)):sigmoid(), 0.3)
        end, 15)
        lateral:sub_(0.01 * (y:outer(y) - 0.04) * others):minimum_(0)
        w:add_(0.01 * y:unsqueeze(2) * (x - w))
      end
      return step, { gb.randn(n, 250) }, { w, lateral }
    end,
  },
}

---@param step function
---@param inputs any[] tensors, or a number of steps
local function plain_loop(step, inputs)
  local counted = not gb.is_tensor(inputs[1])
  for t = 1, counted and inputs[1] or #inputs[1] do
    local arguments = {}
    for i, input in ipairs(counted and {} or inputs) do
      arguments[i] = input:select(t)
    end
    step(table.unpack(arguments))
  end
end

---Whether a scan leaves the state that the plain loop does, from the same seed.
---@param rule bench.Rule
---@return boolean
local function agrees(rule)
  local function start()
    gb.manual_seed(1)
    return rule.make(math.min(CHECKED_STEPS, rule.steps or STEPS))
  end
  local _, _, initial = start()
  local step, inputs, looped = start()
  plain_loop(step, inputs)
  local same_step, same_inputs, scanned = start()
  gb.scan(same_step, table.unpack(same_inputs))

  local right = true
  for i, expected in ipairs(looped) do
    local change = expected:dist(initial[i])
    right = right and change > 0 and expected:dist(scanned[i]) <= TOLERANCE * change
  end
  return right
end

---@param rule bench.Rule
---@return number seconds a step
---@return boolean right
---@return string remark
local function run(rule)
  local steps = rule.steps or STEPS
  local step, inputs, state = rule.make(steps)
  local function scan()
    gb.scan(step, table.unpack(inputs))
  end
  local first_seconds = gb.time(scan)
  local launched = gb.counters().kernels_launched
  scan()
  launched = gb.counters().kernels_launched - launched
  local seconds = measure.time(scan)

  local right = agrees(rule)
  for _, tensor in ipairs(state) do
    right = right and tensor:isfinite():all()
  end
  return seconds / steps, right, ("%.1f kernels a step, first call %.2f s"):format(launched / steps, first_seconds)
end

---@type bench.Row[]
local rows = {}
for i, rule in ipairs(rules) do
  rows[i] = {
    key = "scan_" .. rule.key,
    name = rule.name,
    target = rule.target,
    ratio = 0.8,
    family = FAMILY,
    run = function()
      return run(rule)
    end,
  }
end
return rows

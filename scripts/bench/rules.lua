-- Learning rules. Each is checked against the same function, unfused, in a plain loop.
local gb = require "gibbous"
local measure = require "measure"

local POWER, SHRINK = measure.on_gpu and 28 or 24, measure.on_gpu and 1 or 10
local KEEP = { keepdims = true }

---@type bench.Row[]
local rows = {}

local chains = {
  {
    key = "rule_axpby",
    name = "2*x + 3*y",
    target = 1.15e-3,
    f = function(x, y)
      return 2 * x + 3 * y
    end,
  },
  {
    key = "rule_chain",
    name = "tanh(x*y + 1) * exp(-x*x) + y",
    f = function(x, y)
      return (x * y + 1):tanh() * (-x * x):exp() + y
    end,
  },
}
for _, chain in ipairs(chains) do
  rows[#rows + 1] = {
    key = chain.key,
    name = ("%s fused, 2^%d"):format(chain.name, POWER),
    target = chain.target,
    cpu_ratio = 2,
    bytes = 12 << POWER,
    run = function()
      local x, y, fused = gb.randn(1 << POWER), gb.randn(1 << POWER), gb.fuse(chain.f)
      local seconds, z = measure.time(function()
        return fused(x, y)
      end, 5)
      return seconds, gb.equal(z, chain.f(x, y))
    end,
  }
end

---@return function step
---@return gibbous.Tensor w
local function oja()
  local w = gb.randn(64, 784) * 0.01
  return function(x)
    local y = (w * x):sum(2, KEEP)
    w:add_(1e-3 * y * (x - y * w))
  end, w
end

---@return function step
---@return gibbous.Tensor w
local function rbm()
  local w, visible_bias, hidden_bias = gb.randn(784, 512) * 0.01, gb.zeros(784), gb.zeros(512)
  return function(v)
    local hidden = (v:matmul(w) + hidden_bias):sigmoid()
    local dream = (hidden:bernoulli():matmul(w:t()) + visible_bias):sigmoid()
    local again = (dream:matmul(w) + hidden_bias):sigmoid()
    w:add_(1e-4 * (v:t():matmul(hidden) - dream:t():matmul(again)))
    visible_bias:add_(1e-4 * (v - dream):sum(1))
    hidden_bias:add_(1e-4 * (hidden - again):sum(1))
  end,
    w
end

---@param step function
---@param samples gibbous.Tensor
local function loop(step, samples)
  for t = 1, #samples do
    step(samples[t])
  end
end

---@param step function
---@param samples gibbous.Tensor
local function fused_loop(step, samples)
  loop(gb.fuse(step), samples)
end

---Whether a way of looping leaves the weights that the plain loop does.
---@param rule function
---@param run function
---@param samples gibbous.Tensor
---@return boolean
local function agrees(rule, run, samples)
  local weights = {}
  for i, how in ipairs { loop, run } do
    gb.manual_seed(1)
    local step, w = rule()
    how(step, samples)
    weights[i] = w
  end
  return gb.allclose(weights[1], weights[2], { atol = 1e-7 })
end

for _, case in ipairs {
  { "rule_oja", "Oja step 64 x 784, gb.fuse", oja, fused_loop, { 10000 // SHRINK, 784 }, 9e-6 },
  { "rule_oja_scan", "Oja step 64 x 784, gb.scan", oja, gb.scan, { 10000 // SHRINK, 784 }, 1e-6 },
  { "rule_rbm", "RBM CD-1 784 x 512 x 128, gb.fuse", rbm, fused_loop, { 500 // SHRINK, 128, 784 }, 110e-6 },
  {
    "rule_rbm_scan",
    "RBM CD-1 784 x 512 x 128, gb.scan",
    rbm,
    gb.scan,
    { 2000 // SHRINK ^ 2, 128, 784 },
    58e-6,
  },
} do
  local key, name, rule, run, shape, target = table.unpack(case --[=[@as any[]]=])
  rows[#rows + 1] = {
    key = key,
    name = name,
    target = target,
    run = function()
      local samples, step = rule == oja and gb.randn(shape) * 0.1 or gb.randn(shape):clamp_(0, 1), rule()
      return measure.time(function()
        return run(step, samples)
      end) / #samples,
        agrees(rule, run, samples[{ { 1, 40 } }])
    end,
  }
end

-- In a process without the disk cache, so that each edit is really new.
rows[#rows + 1] = {
  key = "rule_edit",
  name = "edited Oja rule to first result",
  target = 0.12,
  run = function()
    local process <close> = measure.spawn(
      [[
      local w, x = gb.randn(64, 784) * 0.01, gb.randn(784)
      for _, edit in ipairs { "abs", "tanh", "relu", "sin", "neg" } do
        local function rule(w)
          local y = gb[edit]((w * x):sum(2, { keepdims = true }))
          return w:add_(1e-3 * y * (x - y * w))
        end
        local expected = rule(w:clone())
        print(gb.time(gb.fuse(rule), w), gb.allclose(w, expected) and 1 or 0)
      end]],
      nil,
      "GIBBOUS_CACHE= CUDA_CACHE_DISABLE=1"
    )
    local samples, right = {}, true
    for seconds, agreed in process:lines("n", "n") do
      samples[#samples + 1], right = seconds, right and agreed == 1
    end
    return measure.median(samples), right and #samples == 5
  end,
}

return rows

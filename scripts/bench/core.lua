-- Dispatch, streaming and matrix products. Results are checked against sums in plain Lua.
local gb = require "gibbous"
local measure = require "measure"

local POWER = measure.on_gpu and 28 or 24
local N, SIDE, MATRIX = 1 << POWER, 1 << POWER // 2, measure.on_gpu and 8192 or 2048
local CALLS = measure.on_gpu and 10 or 2

---@param x gibbous.Tensor a vector
---@param f? fun(value: number): number
---@return number
local function lua_sum(x, f)
  local sum = 0
  for _, piece in ipairs(x:split(1 << 20)) do
    for _, value in ipairs(piece:totable()) do
      sum = sum + (f and f(value) or value)
    end
  end
  return sum
end

---Normal draws that repeat with a prime period, so that one period gives the whole tensor's moments.
---@return gibbous.Tensor x
---@return number sum
---@return number squares
local function periodic()
  local period, x = gb.randn(100003), gb.empty(N)
  for _, piece in ipairs(x:split(#period)) do
    piece:copy_(period[{ { 1, #piece } }])
  end
  ---@param f? fun(value: number): number
  local function total(f)
    return N // #period * lua_sum(period, f) + lua_sum(period[{ { 1, N % #period } }], f)
  end
  return x, total(), total(function(value)
    return value * value
  end)
end

---@type bench.Row[]
local rows = {
  {
    key = "start",
    name = "process start to first result",
    target = 0.4,
    run = function()
      local samples, answer = {}, nil
      for i = 0, 5 do -- the first fills the kernel cache
        local process
        samples[math.max(i, 1)] = gb.time(function()
          process = measure.spawn "print((gb.ones(1000) * 2):sum()) io.stdout:flush()"
          answer = process:read "n"
        end)
        process:close()
      end
      return measure.median(samples), answer == 2000
    end,
  },
  {
    key = "small_add",
    name = "a + b, 1,000 elements",
    target = 5.5e-6,
    run = function()
      local a, b = gb.randn(1000), gb.randn(1000)
      local seconds, c = measure.time(function()
        return a + b
      end, 5000)
      return seconds, measure.near(a[-1] + b[-1], c[-1], 1e-7)
    end,
  },
  {
    key = "small_sum",
    name = "a:sum() to a number, 1,000 elements",
    target = 14e-6,
    run = function()
      local a = gb.randn(1000)
      local seconds, sum = measure.time(function()
        return a:sum()
      end, 2000)
      return seconds, measure.near(lua_sum(a), sum, 1e-12)
    end,
  },
}

---@param key string
---@param name string
---@param bytes integer for each element
---@param target number seconds, or if above 1, bytes a second
---@param setup fun(): function, function the work, and a check of its result
local function streaming(key, name, bytes, target, setup)
  rows[#rows + 1] = {
    key = key,
    name = name,
    bytes = bytes * N,
    target = target > 1 and bytes * N / target or target,
    run = function()
      local work, check = setup()
      local seconds, result = measure.time(work, CALLS)
      return seconds, check(result)
    end,
  }
end

streaming("add", "add, 2^" .. POWER, 12, 2.8e12, function()
  local x, y = gb.randn(N), gb.randn(N)
  return function()
    return x + y
  end, function(z)
    return measure.near(x[-1] + y[-1], z[-1], 1e-7) and measure.near(x:sum() + y:sum(), z:sum(), 1e-5)
  end
end)

for _, name in ipairs { "sum", "var", "argmax" } do
  streaming(name, ("%s, 2^%d"):format(name, POWER), 4, 2.8e12, function()
    local x, sum, squares = periodic()
    local expected = { sum = sum, var = squares / N - (sum / N) ^ 2, argmax = N - 5 }
    if name == "argmax" then
      x[N - 5] = 9
    end
    return function()
      return gb[name](x, 1)
    end, function(result)
      return measure.near(expected[name], result:item(), name == "argmax" and 0 or 1e-7)
    end
  end)
end

for _, columns in ipairs { SIDE, 16 } do
  for axis, along in ipairs { "column", "row" } do
    local key, name =
      along .. (columns == 16 and "_sums_tall" or "_sums"),
      ("%s sums, %d x %d"):format(along, N // columns, columns)
    streaming(key, name, 4, 2.6e12, function()
      local x = gb.randn(N // columns, columns)
      return function()
        return x:sum(axis)
      end, function(sums)
        return measure.near(lua_sum(axis == 1 and x[{ {}, -1 }] or x[-1]), sums[-1], 1e-7)
      end
    end)
  end
end

streaming("logsumexp", ("row logsumexp, %d x %d"):format(SIDE, SIDE), 4, 0.5e-3, function()
  local x = gb.randn(SIDE, SIDE)
  return function()
    return x:logsumexp(2)
  end, function(result)
    return measure.near(math.log(lua_sum(x[-1], math.exp)), result[-1], 3e-7)
  end
end)

streaming("transpose", ("transposing copy, %d x %d"):format(SIDE, SIDE), 8, 0.9e-3, function()
  local x = gb.randn(SIDE, SIDE)
  return function()
    return x:t():contiguous()
  end, function(y)
    return y[{ 2, -1 }] == x[{ -1, 2 }] and gb.equal(y:t(), x)
  end
end)

for _, draw in ipairs { { "uniform", 0.40e-3, 1 / 2, 1 / 12 }, { "normal", 0.45e-3, 0, 1 } } do
  streaming(draw[1], ("%s draws, 2^%d"):format(draw[1], POWER), 4, draw[2], function()
    local x, fill = gb.empty(N), gb[draw[1] .. "_"]
    return function()
      return fill(x)
    end, function()
      return measure.near(draw[3], x:mean(), 6 / SIDE) and measure.near(draw[4], x:var(), 6 / SIDE)
    end
  end)
end

rows[#rows + 1] = {
  key = "matmul",
  name = ("matrix product, %d^3"):format(MATRIX),
  ratio = 0.97,
  run = function()
    local a, b = gb.randn(MATRIX, MATRIX), gb.randn(MATRIX, MATRIX)
    local seconds, c = measure.time(function()
      return a:matmul(b)
    end)
    return seconds, math.abs(lua_sum(a[-1]:to "float64" * b[{ {}, 2 }]) - c[{ -1, 2 }]) <= 2e-3 -- tf32 is off by 3e-2
  end,
}

return rows

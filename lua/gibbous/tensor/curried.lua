-- Functions that take parameters and return a reusable function. The parameters are kernel
-- arguments, so new ones never compile anything.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local gb = core.gb

local plain = {}

---@param name string
---@param formula fun(x: any): any
---@return function
local function elementwise(name, formula)
  return core.public("gb." .. name, function(x)
    return formula(type(x) == "number" and x + 0.0 or check.tensor(x, "x"))
  end, true)
end

---x + c or x − c, as floats. Integers are rounded to float32 only afterwards.
---@param x number|gibbous.Tensor
---@param operation function gb.add or gb.sub
---@param c number|gibbous.Tensor
---@return any
local function shifted(x, operation, c)
  if type(x) == "number" then
    return operation(x, c)
  end
  local result = operation(x:to(check.float_dtype(x)), c)
  return check.is_wide_integer(x) and operation(x:to "float64", c, { out = result }) or result
end

---@param mu any
---@param sigma any
---@return fun(x: any): any
local function half_square_score(mu, sigma)
  check.parameter(mu, "mu")
  check.parameter(sigma, "sigma", check.positive)
  return function(x)
    return gb.square(shifted(x, gb.sub, mu) / sigma) * -0.5
  end
end

---@param mu number|gibbous.Tensor
---@param sigma number|gibbous.Tensor
---@return function
function plain.normal_pdf(mu, sigma)
  local exponent = half_square_score(mu, sigma)
  return elementwise("normal_pdf", function(x)
    return gb.exp(exponent(x)) / (sigma * math.sqrt(2 * math.pi))
  end)
end

---@param mu number|gibbous.Tensor
---@param sigma number|gibbous.Tensor
---@return function
function plain.normal_logpdf(mu, sigma)
  local exponent = half_square_score(mu, sigma)
  local log = type(sigma) == "number" and math.log or gb.log ---@type function
  return elementwise("normal_logpdf", function(x)
    return exponent(x) - (log(sigma) + 0.5 * math.log(2 * math.pi))
  end)
end

---x/(x + c), which is one half at x = c.
---@param c number|gibbous.Tensor
---@return function
function plain.hill(c)
  check.parameter(c, "c")
  return elementwise("hill", function(x)
    return x / shifted(x, gb.add, c)
  end)
end

---A function from a shape to draws from [a, b).
---@param a number
---@param b number
---@return function
function plain.uniform_sampler(a, b)
  if check.finite(a, "a") > check.finite(b, "b") then
    check.fail("a must not exceed b, got %s and %s", a, b)
  end
  return core.public("gb.uniform_sampler", function(...)
    return core.uniform_between(gb.rand(...), a, b)
  end, true)
end

require("gibbous.support.publish").plain(plain)

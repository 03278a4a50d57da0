-- Argument checks for the library's Lua code. Each returns the value it accepted.
local core = require "gibbous.core"
local gb = core.gb

local check = { tensor = core.tensor, axis = core.axis, options = core.options, together = core.together }

---@param format string
---@param ... any
function check.fail(format, ...)
  core.raise(format:format(...))
end

---A shape as messages show it.
---@param shape integer[]
---@return string
function check.describe(shape)
  return #shape == 0 and "()" or table.concat(shape, "x")
end

---@param value any
---@param what string
---@param least? integer
---@param most? integer
---@return integer
function check.integer(value, what, least, most)
  local n = core.integer(value, what)
  if least and (n < least or most and n > most) then
    core.expected(n, what, most and ("in %d..%d"):format(least, most) or "at least " .. least)
  end
  return n
end

---@param value any
---@param what string
---@return number
function check.finite(value, what)
  if type(value) ~= "number" or value - value ~= 0 then
    core.expected(value, what, "a finite number")
  end
  return value
end

---@param value any
---@param what string
---@return number
function check.positive(value, what)
  if check.finite(value, what) <= 0 then
    core.expected(value, what, "positive")
  end
  return value
end

---@param value any
---@param what string
---@return number
function check.not_negative(value, what)
  if check.finite(value, what) < 0 then
    core.expected(value, what, "at least 0")
  end
  return value
end

---A finite number or a tensor.
---@param value any
---@param what string
---@param rule? fun(value: any, what: string): number for numbers
---@return number|gibbous.Tensor
function check.parameter(value, what, rule)
  return gb.is_tensor(value) and core.tensor(value, what) or (rule or check.finite)(value, what)
end

---@param value any
---@param what string
---@param absent? boolean
---@return boolean
function check.flag(value, what, absent)
  if value == nil then
    return absent or false
  elseif type(value) ~= "boolean" then
    core.expected(value, what, "true or false")
  end
  return value
end

---One of some strings, of which the first is the default.
---@param value any
---@param what string
---@param choices string[]
---@return string
function check.choice(value, what, choices)
  for _, choice in ipairs(choices) do
    if value == nil or value == choice then
      return choice
    end
  end
  return core.expected(value, what, '"' .. table.concat(choices, '" or "') .. '"')
end

---@param value any
---@param what string
---@param ndim integer
---@param at_least? boolean
---@return gibbous.Tensor
function check.ndim(value, what, ndim, at_least)
  local actual = core.tensor(value, what):ndim()
  if actual < ndim or actual > ndim and not at_least then
    local axes = ndim == 1 and "1 axis" or ndim .. " axes"
    core.expected(value, what, "a tensor with " .. (at_least and "at least " or "") .. axes)
  end
  return value
end

---@param x gibbous.Tensor
---@return boolean
function check.is_float(x)
  local dtype = x:dtype()
  return dtype == "float32" or dtype == "float64"
end

---float64 if either tensor is, else float32.
---@param x gibbous.Tensor
---@param other? gibbous.Tensor
---@return gibbous.Dtype
function check.float_dtype(x, other)
  return (x:dtype() == "float64" or other and other:dtype() == "float64") and "float64" or "float32"
end

---@param value any
---@param what string
---@return gibbous.Tensor
function check.float(value, what)
  if not check.is_float(core.tensor(value, what)) then
    core.expected(value, what, "a float tensor")
  end
  return value
end

---Indices as a tensor beside `x`, from a tensor, list or number. A fraction becomes 0, which the
---kernel that uses it reports.
---@param value any
---@param x gibbous.Tensor
---@return gibbous.Tensor
function check.indices(value, x)
  if type(value) == "table" or type(value) == "number" then
    value = gb.tensor(value, { dtype = "float64", device = x:device() })
  elseif core.tensor(value, "indices"):dtype() == "bool" then
    core.expected(value, "indices", "whole numbers (a mask goes in x[mask])")
  end
  core.together(x, value)
  return check.is_float(value) and core.whole_or_zero(value) or value
end

check.LARGEST = 1e150 -- squared differences stay inside float64

---Refuses a matrix with NaN, an infinity or a huge value, naming the first such row. Waits.
---@param x gibbous.Tensor
---@param what string
---@param before? integer rows, if x is a piece
---@return gibbous.Tensor
function check.finite_rows(x, what, before)
  if x:norm2() < check.LARGEST then
    return x
  end
  local usable = x:abs():max(2):to("float64"):le(check.LARGEST)
  if not usable:all() then
    local row = usable:argmin()
    local found = x[row]:has_nan() and "NaN" or x[row]:has_inf() and "an infinity" or "a magnitude above 1e150"
    check.fail("%s must hold finite numbers, got %s in row %d", what, found, row + (before or 0))
  end
  return x
end

return check

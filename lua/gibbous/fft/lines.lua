-- Fourier transforms of the lines of outer × inner × given, along the last axis, and their gradients.
-- Lines are float tensors of one type. They are cut to the transform's length, or zeros bring them to it.
local core = require "gibbous.core"
local rules = require "gibbous.gradient.rules"
local gb = core.gb

local lines = {}

---@class gibbous.fft.How
---@field n integer the transform's length
---@field scale? number of the result; 1
---@field inverse? boolean of a complex transform
---@field planes? boolean transform along the inner axis too
---@field whole? boolean a real transform gives all n bins

---@param x gibbous.Tensor
---@param most integer
---@return gibbous.Tensor
local function cut(x, most)
  return x:size(3) > most and x:narrow(1, most, 3) or x
end

---@param pairs gibbous.Tensor whose last axis holds the two parts
---@return gibbous.Tensor re
---@return gibbous.Tensor im
---@return gibbous.Tensor pairs
local function parts(pairs)
  return pairs:select(1, 4), pairs:select(2, 4), pairs
end

---How many of a real signal's n bins each of the first `count` stands for: {1, 2, 2, 1} for n = 6.
---@param n integer
---@param count integer
---@param like gibbous.Tensor gives the type and the device
---@return gibbous.Tensor
function lines.multiplicities(n, count, like)
  local bins = core.positions({ count }, like:device())
  return 2 - (bins:eq(0) | (2 * bins):eq(n)):to(like:dtype())
end

---Real lines of odd length are better called complex. cuFFT would transform them in pairs, so that one line's NaN or
---rounding spread to the other. FFTW has no vector loops for them, which shows in long ones.
---@param x gibbous.Tensor
---@param how gibbous.fft.How
---@return boolean
local function is_better_as_complex(x, how)
  return how.n % 2 == 1 and (how.n > 512 or x:device() ~= "cpu")
end

---@param x gibbous.Tensor
---@return gibbous.Tensor zeros a view in the shape of x
function lines.no_imaginary_part(x)
  return gb.zeros({}, { dtype = x:dtype(), device = x:device() }):expand(x:shape())
end

---@param x gibbous.Tensor
---@param how gibbous.fft.How
---@return gibbous.Tensor re
---@return gibbous.Tensor im
---@return gibbous.Tensor? memory that both view, for a caller to free
function lines.rfft(x, how)
  local n, scale = how.n, how.scale or 1
  local bins = how.whole and n or n // 2 + 1
  if n == 1 then
    return cut(x, 1) * scale, gb.zeros_like(cut(x, 1))
  elseif is_better_as_complex(x, how) then
    local re, im, memory = lines.fft(x, lines.no_imaginary_part(x), { n = n, scale = scale, planes = how.planes })
    return cut(re, bins), cut(im, bins), memory
  end
  return parts(core.routines.rfft(x:dtype(), cut(x, n), n, how.planes, scale, { #x, x:size(2), bins, 2 }))
end

---@param re gibbous.Tensor
---@param im gibbous.Tensor
---@param how gibbous.fft.How
---@return gibbous.Tensor re
---@return gibbous.Tensor im
---@return gibbous.Tensor? memory
function lines.fft(re, im, how)
  local n, scale = how.n, how.scale or 1
  if n == 1 then
    return cut(re, 1) * scale, cut(im, 1) * scale
  end
  local shape = { #re, re:size(2), n, 2 }
  return parts(core.routines.fft(re:dtype(), cut(re, n), cut(im, n), how.inverse, how.planes, scale, shape))
end

---@param re gibbous.Tensor
---@param im gibbous.Tensor
---@param how gibbous.fft.How
---@return gibbous.Tensor
function lines.irfft(re, im, how)
  local n, scale = how.n, how.scale or 1
  if n == 1 then
    return cut(re, 1) * scale
  end
  re, im = cut(re, n // 2 + 1), cut(im, n // 2 + 1)
  if is_better_as_complex(re, how) then
    local weights = lines.multiplicities(n, re:size(3), re)
    re, im = re * weights, gb.where(weights:eq(1), 0, im * weights)
    return (lines.fft(re, im, { n = n, scale = scale, inverse = true }))
  end
  return core.routines.irfft(re:dtype(), re, im, scale, { #re, re:size(2), n })
end

---The least length from n on that both libraries are quick at: 1, 3, 5, 9 or 15 times a power of two.
---@param n integer
---@return integer
function lines.quick_length(n)
  local least = math.maxinteger
  for _, odd in ipairs { 1, 3, 5, 9, 15 } do
    local length = 2 * odd
    while length < n do
      length = 2 * length
    end
    least = math.min(least, length)
  end
  return least
end

local has_library = {} ---@type table<string, boolean> by device

---Whether transforms run on a tensor's device. The first call waits.
---@param x gibbous.Tensor
---@return boolean
function lines.are_available(x)
  local device = x:device()
  if has_library[device] == nil then
    has_library[device] = core.routines.has_fft("bool", gb.zeros(1, { dtype = "bool", device = device }), {}):item()
  end
  return has_library[device]
end

-- A transform is linear, and its transpose is the transform with the other sign in the exponent.

rules.routine("rfft", {}, {
  x = function(g, call)
    local re, im = parts(g)
    local back = lines.fft(re, im, { n = call.n, scale = call.scale, inverse = true, planes = call.planes })
    return cut(back, call.shapes.x[3])
  end,
})

---@param part integer 1 for the real one, and 2 for the imaginary one
---@return gibbous.RoutineRule
local function fft_rule(part)
  return function(g, call)
    local re, im = parts(g)
    local how = { n = g:size(3), scale = call.scale, inverse = not call.inverse, planes = call.planes }
    return cut(select(part, lines.fft(re, im, how)), call.shapes.re[3])
  end
end

rules.routine("fft", {}, { re = fft_rule(1), im = fft_rule(2) })

---@param part integer
---@return gibbous.RoutineRule
local function irfft_rule(part)
  return function(g, call)
    local n, given = g:size(3), call.shapes.re[3]
    local spectrum = select(part, lines.rfft(g, { n = n, scale = call.scale }))
    return cut(spectrum, given) * lines.multiplicities(n, given, g)
  end
end

rules.routine("irfft", {}, { re = irfft_rule(1), im = irfft_rule(2) })

return lines

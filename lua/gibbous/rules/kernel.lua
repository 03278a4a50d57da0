-- gb.kernel: the user's own CUDA C, with every argument checked before the launch.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local gb = core.gb

local MOST_ARGUMENTS = 32
local PRELUDE = "typedef unsigned char uint8_t; typedef int int32_t; typedef unsigned uint32_t; "
  .. "typedef %s int64_t; typedef unsigned %s uint64_t;\n#line 1\n"

---@class gibbous.Parameter
---@field dtype gibbous.Dtype
---@field is_tensor boolean
---@field text string as declared

---@param args any
---@return gibbous.Parameter[]
local function parse_parameters(args)
  if type(args) ~= "table" or #args > MOST_ARGUMENTS or #args == 0 and next(args) ~= nil then
    core.expected(
      args,
      "args",
      ('a list of up to %d types, such as {"float32*", "int64"}'):format(MOST_ARGUMENTS)
    )
  end
  local parameters = {}
  for i, text in ipairs(args) do
    local dtype, star = tostring(text):match "^(%w+) *(%*?)$"
    if not core.dtypes[dtype] then
      core.expected(
        text,
        ("args[%d]"):format(i),
        "float32, float64, int64, int32, uint8 or bool, with * for a tensor"
      )
    end
    parameters[i] = { dtype = dtype, is_tensor = star == "*", text = dtype .. star }
  end
  return parameters
end

---NVRTC has no <stdint.h>. A typedef may be repeated only with the same type, and the toolkit's headers make
---int64_t a long long, where Linux makes it a long.
---@param source string
---@return string
local function prelude(source)
  local long = source:find "#%s*include" and not source:find "typedef%s+long%s+int64_t" and "long long" or "long"
  return PRELUDE:format(long, long)
end

---The user's source, whose lines keep their numbers, and then assertions that `args` describes it.
---@param name string an identifier
---@param source string
---@param parameters gibbous.Parameter[]
---@return string
local function complete(name, source, parameters)
  local lines = { prelude(source) .. source, '\n#include "templates/signature.cuh"\n#line 1 "args"' }
  local function assertion(call, message, ...)
    lines[#lines + 1] = ('static_assert(gb_signature::%s, "%s");'):format(call, message:format(...))
  end
  assertion(
    ("count(decltype(&%s){}) == %d"):format(name, #parameters),
    "args lists %d parameters, and the function has another number",
    #parameters
  )
  for i, parameter in ipairs(parameters) do
    local dtype = core.dtypes[parameter.dtype] -- the codes are those of kernels/templates/signature.cuh
    local code = dtype.bytes + (dtype.is_float and 16 or 0) + (parameter.is_tensor and 32 or 0)
    assertion(
      ("fits(decltype(&%s){}, %d, %d)"):format(name, i, code),
      "args[%d] is %s, and parameter %d has another type",
      i,
      parameter.text,
      i
    )
  end
  return table.concat(lines, "\n")
end

---Appends x, y and z, from a number or a list of up to three, and returns their product.
---@param into integer[]
---@param value any
---@param what string
---@param limits integer[]
---@return integer
local function add_dimensions(into, value, what, limits)
  local sizes, product = type(value) == "table" and value or { value }, 1
  if #sizes < 1 or #sizes > 3 then
    core.expected(value, what, "a number or a list of up to 3")
  end
  for i, most in ipairs(limits) do
    into[#into + 1] = check.integer(sizes[i] or 1, what, 1, most)
    product = product * into[#into]
  end
  return product
end

---@param options any
---@return integer[]
local function parse_launch(options)
  local launch = {}
  options = check.options(options or false, "grid, block, shared")
  add_dimensions(launch, options.grid, "grid", { (1 << 31) - 1, 65535, 65535 })
  check.integer(
    add_dimensions(launch, options.block, "block", { 1024, 1024, 64 }),
    "a block's threads",
    1,
    1024
  )
  launch[7] = check.integer(options.shared or 0, "shared", 0, 1 << 20)
  return launch
end

---@param value any
---@param i integer
---@param parameter gibbous.Parameter
local function check_argument(value, i, parameter)
  local expected
  if parameter.is_tensor then
    if not gb.is_tensor(value) or value:dtype() ~= parameter.dtype then
      expected = "a tensor of " .. parameter.dtype
    elseif not value:is_contiguous() then
      expected = "contiguous (use :contiguous())"
    end
  elseif gb.is_tensor(value) then
    expected = ("a Lua value of type %s (use :item(), or declare %s*)"):format(parameter.dtype, parameter.dtype)
  elseif parameter.dtype == "bool" then
    expected = type(value) ~= "boolean" and "true or false"
  elseif type(value) ~= "number" or parameter.dtype:find "int" and not math.tointeger(value) then
    expected = parameter.dtype:find "int" and "a whole number" or "a number"
  end
  if expected then
    core.expected(value, "argument " .. i, expected)
  end
end

---@return string? device the default one if that is a GPU, else the first GPU
local function preferred_gpu()
  return gb.device() ~= "cpu" and gb.device() or gb.devices()[2]
end

local plain = {}

---Compiles a __global__ function. The result launches it: k({grid =, block =, shared =}, arguments...).
---@param options { name: string, source: string, args: string[] }
---@return function
function plain.kernel(options)
  options = check.options(options, "name, source, args")
  local name, parameters, dtypes, loaded = options.name, parse_parameters(options.args), {}, {}
  if type(name) ~= "string" or not name:find "^[%a_][%w_]*$" or #name > 200 then
    core.expected(name, "name", "the C name of the __global__ function")
  elseif type(options.source) ~= "string" then
    core.expected(options.source, "source", "a string of CUDA C")
  end
  local source = complete(name, options.source, parameters)
  for i, parameter in ipairs(parameters) do
    dtypes[i] = parameter.dtype
  end

  ---@param device? string
  ---@return lightuserdata
  local function load_on(device)
    local key = device and device .. " " .. core.device_epoch(device) or "nowhere"
    loaded[key] = loaded[key] or core.load_kernel(name, source, device)
    return loaded[key]
  end
  load_on(preferred_gpu())

  return core.public("gb.kernel " .. name, function(launch_options, ...)
    local launch, device = parse_launch(launch_options), nil
    if select("#", ...) ~= #parameters then
      check.fail("takes %d arguments after the launch options, got %d", #parameters, select("#", ...))
    end
    for i, parameter in ipairs(parameters) do
      local value = select(i, ...)
      check_argument(value, i, parameter)
      device = parameter.is_tensor and device ~= "cpu" and value:device() or device
    end
    if not preferred_gpu() then
      check.fail("a CUDA kernel needs a GPU: %s", core.why_no_gpu())
    elseif device == "cpu" then
      check.fail('tensors must be on a GPU, got one on cpu; move it with :to("cuda")')
    end
    device = device or preferred_gpu()
    core.launch(load_on(device), device, launch, dtypes, ...)
  end)
end

require("gibbous.support.publish").plain(plain)

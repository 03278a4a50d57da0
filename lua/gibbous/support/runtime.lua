-- Timing, and a description of the machine.
local core = require "gibbous.core"
local gb = core.gb

local plain = {}

---The wall seconds that fn(...) takes, with the device work it starts.
---@param fn function
---@param ... any
---@return number
function plain.time(fn, ...)
  core.callable(fn, "fn")
  gb.synchronize()
  local start = core.clock()
  fn(...)
  gb.synchronize()
  return core.clock() - start
end

---What `gibbous --info` prints.
---@return string
function plain.info()
  local lines = { ("gibbous %s, %s"):format(gb.version, _VERSION) }
  for _, device in ipairs(gb.devices()) do
    local memory = gb.memory_info(device)
    lines[#lines + 1] = core.in_c_locale(
      string.format,
      "%-7s %s; %.1f of %.1f GiB free%s",
      device,
      gb.device_description(device),
      memory.free / 2 ^ 30,
      memory.total / 2 ^ 30,
      device == gb.device() and " (default)" or ""
    )
  end
  lines[#lines + 1] = core.why_no_gpu() and "no GPU: " .. core.why_no_gpu()
  return table.concat(lines, "\n")
end

require("gibbous.support.publish").plain(plain)

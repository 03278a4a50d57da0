-- Loading a large CSV file. Each load has a process of its own, so that its peak memory is the load's.
local measure = require "measure"

local BYTES, BLOCK_ROWS, COLUMNS = 1e9, 50000, 20

---Writes the file that peers/files.py writes too: one block of normal numbers, repeated.
---@param path string
---@param format string
---@return integer rows
---@return number sum of the last row
local function write_table(path, format)
  local lines, cells, sum = {}, {}, 0
  for i = 1, BLOCK_ROWS do
    sum = 0
    for j = 1, COLUMNS do
      cells[j] =
        format:format(math.sqrt(-2 * math.log(1 - math.random())) * math.cos(2 * math.pi * math.random()))
      sum = sum + tonumber(cells[j])
    end
    lines[i] = table.concat(cells, ",") .. "\n"
  end
  local block = table.concat(lines)
  local blocks = math.ceil(BYTES / #block)
  local file <close> = assert(io.open(path, "wb"))
  for _ = 1, blocks do
    assert(file:write(block))
  end
  return blocks * BLOCK_ROWS, sum
end

local LOAD = [[
local x
local seconds = gb.time(function() x = gb.load(%q) end)
print(seconds, io.open("/proc/self/status"):read("a"):match "VmHWM:%%s*(%%d+)", #x, x[-1]:sum())]]

---@type table<string, { seconds: number, percent: number, right: boolean }>
local results = {}

---One load, with the file in the page cache. It takes seconds, so it is not repeated.
---@param format string
---@return { seconds: number, percent: number, right: boolean }
local function load_table(format)
  if not results[format] then
    local name = os.tmpname()
    local path = name .. ".csv"
    local _ <close> = setmetatable({}, {
      __close = function()
        os.remove(name)
        os.remove(path)
      end,
    })
    local rows, sum = write_table(path, format)
    local process <close> = measure.spawn(LOAD:format(path), "cpu")
    local seconds, kibibytes, loaded_rows, loaded_sum = process:read("n", "n", "n", "n")
    results[format] = {
      seconds = seconds,
      percent = 100 * kibibytes * 1024 / (8 * rows * COLUMNS),
      right = loaded_rows == rows and measure.near(sum, loaded_sum, 1e-12),
    }
  end
  return results[format]
end

---@param key string
---@param digits string
---@param format string
---@return bench.Row
local function timing(key, digits, format)
  return {
    key = key,
    name = "load a 1 GB CSV, " .. digits,
    ratio = 1,
    cpu_ratio = 1,
    run = function()
      return load_table(format).seconds, load_table(format).right
    end,
  }
end

---@type bench.Row[]
return {
  timing("csv_short", "6 decimals", "%.6f"),
  timing("csv_long", "19 digits", "%.18e"),
  {
    key = "csv_memory",
    name = "process's peak in the first, over the tensor",
    unit = "%",
    target = 200,
    run = function()
      return load_table("%.6f").percent, load_table("%.6f").right
    end,
  },
}

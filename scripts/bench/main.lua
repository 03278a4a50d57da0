-- Times gibbous's public calls, checks each result, then times the peers that are installed and prints ratios.
local gb = require "gibbous"
local folder = arg[0]:match "^(.*)/" or "."
package.path = folder .. "/?.lua;" .. package.path
local measure = require "measure"

local parser = require "argparse"("make bench", "Times gibbous and its peers on the default device.")
parser:option("--only", "Run the rows whose key matches this Lua pattern.", "")
parser:flag("--no-peers", "Time gibbous alone.")
local options = parser:parse()

---@class bench.Row
---@field key string names the workload to peers.py
---@field name string
---@field run fun(): number, boolean seconds (or `unit`s), and whether the result was right
---@field target? number the most it may take on an H100
---@field bytes? number moved, for a rate
---@field ratio? number the least speed-up over the fastest peer, on an H100
---@field cpu_ratio? number the same, on a CPU
---@field unit? string for a figure that is not a time

---@type bench.Row[]
local rows = {}
for _, group in ipairs { "core", "rules", "algorithms", "memory" } do
  for _, row in ipairs(require(group)) do
    rows[#rows + 1] = row.key:find(options.only) and row or nil
  end
end

local results, keys, all_right = {}, {}, true
for i, row in ipairs(rows) do
  gb.manual_seed(i)
  local figure, right = row.run()
  results[i], keys[i], all_right = { figure = figure, right = right }, row.key, all_right and right
  gb.empty_cache()
end

---@return table<string, { name: string, seconds: number }[]>
local function time_peers()
  local peers = {}
  local command = ("python3 %s %s %s"):format(
    measure.quote(folder .. "/peers.py"),
    gb.device(),
    table.concat(keys, " ")
  )
  local pipe <close> = assert(io.popen(command))
  for line in pipe:lines() do
    local key, name, seconds = line:match "^(%S+)\t(.-)\t(%S+)$"
    if key then
      peers[key] = peers[key] or {}
      table.insert(peers[key], { name = name, seconds = tonumber(seconds) })
    end
  end
  return peers
end

---@param row bench.Row
---@param figure number
---@return string
local function show(row, figure)
  if row.unit then
    return ("%.0f %s"):format(figure, row.unit)
  end
  return figure < 1e-4 and ("%.2f us"):format(figure * 1e6) or ("%.4g ms"):format(figure * 1e3)
end

local peers = options.no_peers and {} or time_peers()
print(
  ("%s (%s). Times are medians; (2.0x) means that the peer takes twice as long."):format(
    gb.device(),
    gb.device_description()
  )
)
for i, row in ipairs(rows) do
  local figure, notes, fastest = results[i].figure, {}, math.huge
  for _, peer in ipairs(peers[row.key] or {}) do
    notes[#notes + 1] = ("%s %s (%.2fx)"):format(peer.name, show(row, peer.seconds), peer.seconds / figure)
    fastest = math.min(fastest, peer.seconds)
  end
  local verdict, ratio = "", row[measure.on_gpu and "ratio" or "cpu_ratio"]
  if row.target and (measure.on_gpu or row.unit) then
    verdict = (figure <= row.target and "meets " or "MISSES ") .. show(row, row.target)
  elseif ratio and fastest < math.huge then
    verdict = ("%s %gx"):format(fastest / figure >= ratio and "meets" or "MISSES", ratio)
  end
  local rate = row.bytes and ("%.0f GB/s"):format(row.bytes / figure / 1e9) or ""
  print(
    ("%-44s %10s %9s %-5s %-16s %s"):format(
      row.name,
      show(row, figure),
      rate,
      results[i].right and "right" or "WRONG",
      verdict,
      table.concat(notes, ", ")
    )
  )
end
os.exit(all_right, true)

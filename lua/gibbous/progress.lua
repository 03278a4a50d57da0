-- gb.progress: a progress bar on standard error, silent when that is no terminal.
local check = require "gibbous.check"
local core = require "gibbous.core"
local publish = require "gibbous.publish"

local WIDTH, REDRAW_SECONDS = 30, 0.1

---@class gibbous.Progress
---@field total integer
---@field done number
---@field started number
---@field drawn number when
---@field visible boolean
local Bar = {}

---@param bar gibbous.Progress
local function draw(bar)
  bar.drawn = core.clock()
  local share, spent = bar.total > 0 and math.min(bar.done / bar.total, 1) or 1, bar.drawn - bar.started
  local filled = math.floor(share * WIDTH)
  local left = share > 0 and share < 1 and (", %.0f s left"):format(spent / share - spent) or ""
  io.stderr:write(
    ("\r[%s%s] %3d%% in %.1f s%s\27[K"):format(
      ("#"):rep(filled),
      (" "):rep(WIDTH - filled),
      math.floor(100 * share),
      spent,
      left
    )
  )
end

---Ends the bar's line. Reaching the total does this too.
function Bar:close()
  if self.visible then
    draw(self)
    io.stderr:write "\n"
    self.visible = false
  end
end

---@param count? number how much more is done: 1
function Bar:update(count)
  self.done = math.max(self.done + check.finite(count or 1, "count"), 0)
  if self.done >= self.total then
    Bar.close(self)
  elseif self.visible and core.clock() - self.drawn > REDRAW_SECONDS then
    draw(self)
  end
end

local methods = publish.table("gb.progress:", Bar)
local metatable =
  { __name = "gibbous.Progress", __index = methods, __call = methods.update, __close = Bar.close }

local plain = {}

---@param total integer
---@return gibbous.Progress
function plain.progress(total)
  local now = core.clock()
  local bar = {
    total = check.integer(total, "total", 0),
    done = 0,
    started = now,
    drawn = now,
    visible = core.stderr_is_terminal(),
  }
  if bar.visible then
    draw(bar)
  end
  return setmetatable(bar, metatable)
end

publish.plain(plain)

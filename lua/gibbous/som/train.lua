-- map:train, a loop over the public steps. Copy it to write your own.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local divergence = require "gibbous.som.divergence"
local ranks = require "gibbous.parallel.ranks"
local schedule = require "gibbous.som.schedule"
local state = require "gibbous.som.state"
local gb = core.gb

local STEPS_AT_ONCE = 1 << 16 -- of one draw of rows
local SECONDS_BEFORE_BAR = 1

---Takes the run as far as `done`. If that is interrupted or diverges the map stays where it was, so that it can resume.
---@param map gibbous.Som
---@param done integer
---@param step function
---@param X gibbous.Tensor
---@param settings gibbous.SomStep
---@param guard? fun() raises an error if the step has diverged
local function advance(map, done, step, X, settings, guard)
  local before <close> = map.weights:clone()
  local _ <close> = setmetatable({}, {
    __close = function()
      if map.position.done ~= done then
        map.weights:copy_(before)
      end
    end,
  })
  step(map, X, settings)
  if guard then
    guard()
  end
  map.position.done = done
end

---@param map gibbous.Som
---@param X gibbous.Tensor
---@param run gibbous.SomTraining
---@param bar? gibbous.Progress if there is no on_epoch
---@param guard? fun()
local function train_batch(map, X, run, bar, guard)
  for epoch = map.position.done + 1, run.epochs do
    advance(map, epoch, map.batch_step, X, {
      sigma = schedule.at(run.sigma, epoch, run.epochs),
      radius = schedule.at(run.radius, epoch, run.epochs),
    }, guard)
    if bar then
      bar:update()
    else
      run.on_epoch(epoch)
    end
  end
end

---Draws rows with replacement. An epoch is as many steps as X has rows.
---@param map gibbous.Som
---@param X gibbous.Tensor
---@param run gibbous.SomTraining
---@param bar? gibbous.Progress if there is no on_epoch
---@param guard? fun()
local function train_online(map, X, run, bar, guard)
  local position, device = map.position or {}, X:device()
  local steps = position.total
  for start = position.done - position.done % STEPS_AT_ONCE, steps - 1, STEPS_AT_ONCE do
    map.generator.calls = position.calls + start // STEPS_AT_ONCE -- so that a resumed run draws the same rows
    local order =
      state.draw(map, gb.randint, 1, #X, math.min(STEPS_AT_ONCE, steps - start), { device = device })
    local first = position.done + 1
    while first <= start + #order do
      local epoch = (first - 1) // #X + 1
      local last = math.min(start + #order, run.on_epoch and epoch * #X or steps)
      advance(map, last, map.online_steps, X, {
        order = order[{ { first - start, last - start } }],
        rate = schedule.between(run.rate, first, last, steps, device),
        sigma = schedule.between(run.sigma, first, last, steps, device),
        radius = schedule.between(run.radius, first, last, steps, device),
      }, guard)
      if bar then
        bar:update(last - first + 1)
      elseif last % #X == 0 or last == steps then
        run.on_epoch(epoch)
      end
      first = last + 1
    end
  end
end

---Otherwise every step moves a unit toward the rows, and no further.
---@param map gibbous.Som
---@param rate gibbous.Schedule
---@return boolean
local function may_diverge(map, rate)
  if map.neighborhood == "mexican_hat" or type(rate) == "function" then
    return true
  end
  return (type(rate) == "table" and math.max(rate[1], rate[2]) or rate) > 1
end

---Initialises the map first, unless its weights have been set or moved.
---@param map gibbous.Som
---@param X gibbous.Tensor
---@param options? gibbous.SomTraining
---@return gibbous.Som
return function(map, X, options)
  local _ <close> = ranks.guard_if_asked(options)
  options =
    check.options(options, "mode, epochs, steps, rate, sigma, radius, on_epoch, resume, device, distributed")
  state.place(map, options.device)
  local online = check.choice(options.mode, "mode", { "batch", "online" }) == "online"
  local untouched = map.untouched and map.untouched:to(map.weights:device()):equal(map.weights)
  if untouched and not options.distributed then
    state.widen_for(map, X)
  end
  X = online and state.samples(map, X, 1) or state.rows(map, X, 1, options.distributed):verified() --[[@as any]]
  if online and options.distributed then
    check.fail 'distributed belongs to mode = "batch", since each online step needs the last'
  elseif not online and (options.steps or options.rate) then
    check.fail 'steps and rate belong to mode = "online"; batch training takes epochs'
  elseif options.steps and options.epochs then
    check.fail "give either steps or epochs, not both"
  elseif options.on_epoch ~= nil then
    core.callable(options.on_epoch, "on_epoch")
  end
  local run = {
    epochs = check.integer(options.epochs or 10, "epochs", 0, math.maxinteger // (online and #X or 1)),
    steps = options.steps and check.integer(options.steps, "steps", 0),
    rate = schedule.check(options.rate or { 0.5, 0.01 }, "rate"),
    sigma = schedule.check(options.sigma or { math.max(map.rows, map.cols) / 2, 0.5 }, "sigma"),
    radius = schedule.check(options.radius, "radius"),
    on_epoch = options.on_epoch,
  }
  local mode, total, position =
    online and "online" or "batch", run.steps or run.epochs * (online and #X or 1), map.position
  if not check.flag(options.resume, "resume") then
    position = nil
  elseif position and (position.mode ~= mode or position.total ~= total) then
    check.fail(
      "resume needs the run that was begun, %s with %d steps, got %s with %d",
      position.mode,
      position.total,
      mode,
      total
    )
  end
  map.weights:copy_(map.weights) -- weights that cannot be written are refused here, and not while a step is undone
  if untouched then
    map:init(X, {})
  end
  map.untouched = nil
  map.position = position or { mode = mode, total = total, done = 0, calls = map.generator.calls }
  local guard = may_diverge(map, online and run.rate or 0) and divergence.guard(map, state.rows(map, X, 1)) or nil
  local loop = online and train_online or train_batch
  -- What on_epoch prints would collide with a bar.
  local bar <close> = not run.on_epoch
      and gb.progress(total - map.position.done, { delay = SECONDS_BEFORE_BAR })
    or nil
  loop(map, X, run, bar, guard)
  return map
end

-- Adds everything that is written in Lua to the functions written in C.
local core = require "gibbous.core"
local gb = core.gb

local indexing = require "gibbous.indexing"
core.install_indexing(gb, indexing.select, indexing.assign)
core.set_metamethod("__tostring", (require "gibbous.format"))

require "gibbous.sequences"
require "gibbous.arrange"
require "gibbous.select"
require "gibbous.sorting"
require "gibbous.counting"
require "gibbous.reductions"
require "gibbous.dense"
require "gibbous.random"
require "gibbous.curried"
require "gibbous.files"
require "gibbous.runtime"
require "gibbous.scan"
require "gibbous.kernel"
require "gibbous.progress"
gb.optim = require "gibbous.optim"
require "gibbous.correlation"
require "gibbous.kmeans"
gb.linalg = require "gibbous.linalg"
gb.stats = require "gibbous.stats"
gb.knn = require "gibbous.knn"
gb.som = require "gibbous.som"
gb.dia = require "gibbous.dia"
gb.image = require "gibbous.image"
gb.nn = require "gibbous.nn"
gb.plot = require "gibbous.plot"
require "gibbous.help"

! A template: adds the procedures of alloc.inc to their generic names.
  interface ferry_alloc
    module procedure RANKED(NAMED(alloc))
  end interface
  interface ferry_pool_alloc
    module procedure RANKED(NAMED(pool_alloc))
  end interface

needs_python()

test_that("audio is written and read", {
  dir.create(folder <- file.path(tempfile(), "tone"), recursive = TRUE)
  samples <- cbind(sin(1:8000 / 5) / 2, 0)
  wav <- write_audio(samples, 8000, file.path(folder, "a.wav"))
  stored <- readBin(tail(readBin(wav, "raw", 1e5), 32000), "integer", 16000, size = 2)
  expect_equal(stored, c(t(round(samples * 32768))))
  expect_identical(as.data.frame(from_audio(wav))$sample, matrix(stored, ncol = 2, byrow = TRUE))
  expect_equal(read_audio(wav), list(samples = samples, rate = 8000), tolerance = 1e-4)
  for (name in c("b.flac", "c.ogg", "d.mp3", "e.opus", "f.m4a")) {
    file <- write_audio(samples, 8000, file.path(folder, name))
    expect_equal(read_audio(file, 8000)$samples[2000:3000, 1], samples[2000:3000, 1], tolerance = 0.2)
  }
  clips <- from_audio_files(dirname(folder), 4000, 1, duration_seconds = 1, labels = TRUE)
  expect_identical(clips$class_names, "tone")
  expect_identical(lapply(as.data.frame(clips)$clip, dim), rep(list(c(4000L, 1L)), 6))
  expect_error(write_audio(samples * 3, 8000, wav), "-1 to 1", class = "tfio_invalid")
  expect_error(write_audio(samples, 8000, "a.txt"), "wav, flac", class = "tfio_invalid")
})

test_that("frames of video are numbered from 1", {
  file <- given("TFIO_TEST_VIDEO")
  expect_identical(read_video(file)[, 1, 1, 1], 0:5 * 10L)
  expect_identical(read_video(file, c(6, 1))[, 16, 32, 3], c(50L, 0L))
  expect_identical(dim(read_video(file, 2, size = c(8, 12))), c(1L, 8L, 12L, 3L))
  expect_error(read_video(file, 0), "from 1 to 6", class = "tfio_invalid")
  expect_identical(as.data.frame(from_video(file))$frame[[3]], array(20L, c(16, 32, 3)))
  clips <- dataset_collect(from_video_clips(file, frames = 3))
  expect_identical(lapply(clips, \(clip) clip[, 1, 1, 1]), list(0:2 * 10L, 3:5 * 10L))
})

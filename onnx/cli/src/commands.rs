//! `run`, `bench` and `inspect`.

use std::fs;
use std::io::Write;

use anyhow::{Context as _, Result};
use neonconv_onnx::{Context, Model, Options, Outline, Outputs, Step};
use serde_json::json;

use crate::arguments::{Bench, Run, Setup};
use crate::destination::Destination;
use crate::inputs::{Inputs, Missing};
use crate::timing::{Times, list_steps, timed};
use crate::{array, classes, npy};

fn load(setup: &Setup) -> Result<Model> {
    let model =
        Model::load(&setup.model, &Options::default().fast_math(setup.fast_math).f16(setup.f16))?;
    if setup.f16 && !neonconv::f16_is_fast() {
        eprintln!("warning: this CPU computes f16 in software, which is slow");
    }
    Ok(model)
}

fn context(setup: &Setup) -> Result<Context> {
    Ok(setup.threads.map_or_else(Context::with_physical_cores, |threads| {
        Context::with_threads(threads.get())
    })?)
}

pub fn run(out: &mut impl Write, arguments: &Run) -> Result<()> {
    let (setup, model) = (&arguments.setup, load(&arguments.setup)?);
    let inputs = Inputs::read(&model, setup, Missing::Refuse)?;
    let (tensors, mut session) = (inputs.tensors()?, model.session(context(setup)?));
    session.set_profiling(arguments.profile);
    let mut times = Times::of_runs(&mut session, &tensors, arguments.repeat.get() - 1)?;
    let (outputs, time) = timed(|| session.run(&tensors))?;

    save(arguments, &inputs, outputs)?;
    let mut report = Vec::new();
    for (info, output) in model.outputs().iter().zip(outputs.iter()) {
        writeln!(report, "{:?} {}{:?}", info.name(), output.element_type(), output.dims())?;
        if setup.f16 && array::floats(output)?.iter().any(|value| !value.is_finite()) {
            eprintln!(
                "warning: {:?} is not finite. f16 overflows above 65504, so try without --f16",
                info.name()
            );
        }
    }
    if let Some(first) = outputs.iter().next() {
        classes::top_five(&mut report, first.dims(), &array::floats(first)?)?;
    }
    times.add(time, session.steps());
    if arguments.profile {
        list_steps(out, session.steps(), &times.steps)?;
        writeln!(out)?;
    }
    writeln!(out, "{} steps in {:.3} ms", session.steps().len(), times.least())?;
    Ok(out.write_all(&report)?)
}

fn save(arguments: &Run, inputs: &Inputs, outputs: Outputs<'_>) -> Result<()> {
    if let Some((path, first)) = arguments.output.as_ref().zip(outputs.iter().next()) {
        Destination::new(path, inputs.photo.as_ref(), first.dims())?
            .write(&array::floats(first)?)?;
    }
    let Some(folder) = &arguments.save else { return Ok(()) };
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    for (index, output) in outputs.iter().enumerate() {
        let path = folder.join(format!("output_{index}.npy"));
        npy::write(&path, output).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

pub fn bench(out: &mut impl Write, arguments: &Bench) -> Result<()> {
    let setup = &arguments.setup;
    let (model, load) = timed(|| load(setup))?;
    let (inputs, context) = (Inputs::read(&model, setup, Missing::Seed)?, context(setup)?);
    let (tensors, threads, mut session) =
        (inputs.tensors()?, context.threads(), model.session(context));
    let first = Times::of_runs(&mut session, &tensors, 1)?.least();
    session.set_profiling(arguments.profile);
    let (runs, times) =
        (arguments.repeat, Times::of_runs(&mut session, &tensors, arguments.repeat.get())?);
    let (least, median) = (times.least(), times.median());
    if arguments.json {
        let step = |(step, time): (&Step, &f64)| {
            json!({
                "title": step.title(), "name": step.name(), "dims": step.dims(),
                "type": step.element_type().to_string(),
                "kernel": step.kernel_name(), "least_ms": time,
            })
        };
        let report = json!({
            "threads": threads, "runs": runs, "load_ms": load, "first_run_ms": first,
            "least_ms": least, "median_ms": median,
            "steps": Vec::from_iter(session.steps().iter().zip(&times.steps).map(step)),
        });
        return Ok(writeln!(out, "{report}")?);
    }
    if arguments.profile {
        list_steps(out, session.steps(), &times.steps)?;
        writeln!(out)?;
    }
    writeln!(out, "load {load:.3} ms, first run {first:.3} ms")?;
    Ok(writeln!(
        out,
        "least {least:.3} ms, median {median:.3} ms (runs: {runs}, threads: {threads})"
    )?)
}

pub fn inspect(out: &mut impl Write, setup: &Setup) -> Result<()> {
    // This comes first, so that a model which is then refused has it too.
    let outline = Outline::load(&setup.model)?;
    for (heading, infos) in [("Inputs", &outline.inputs), ("Outputs", &outline.outputs)] {
        writeln!(out, "{heading}")?;
        infos.iter().try_for_each(|info| writeln!(out, "  {info}"))?;
    }
    writeln!(out, "Operators")?;
    outline.operators.iter().try_for_each(|(name, count)| writeln!(out, "  {count:>5}  {name}"))?;
    writeln!(out)?;
    let model = load(setup)?;
    let mut session = model.session(context(setup)?);
    let ran = Inputs::read(&model, setup, Missing::Seed)
        .and_then(|inputs| Times::of_runs(&mut session, &inputs.tensors()?, 1));
    match ran {
        Ok(_) => Ok(list_steps(out, session.steps(), &[])?),
        // The model is sound, and only the inputs that were made up for it are not.
        Err(error) if setup.inputs.is_empty() && setup.shape.is_empty() => {
            Ok(writeln!(out, "The steps depend on the inputs: {error:#}")?)
        }
        Err(error) => Err(error),
    }
}

use utoipa::{
    OpenApi as _,
    openapi::{
        ContentBuilder, OpenApi, Ref, RefOr, Required, ResponseBuilder, Schema,
        path::{Parameter, ParameterIn},
    },
};

use crate::{error::Problem, extract::Moment, routes};

#[derive(utoipa::OpenApi)]
#[openapi(
    info(title = "Station", description = "A self-hosted server for talking robots."),
    components(schemas(Moment, Problem, runtime::Role))
)]
struct Base;

/// Describes every route.
pub fn document() -> OpenApi {
    let mut api = Base::openapi().merge_from(routes::all().into_openapi());
    let paths = &mut api.paths.paths;
    for (alias, path) in routes::ALIASES {
        let mut item = paths[*path].clone();
        for operation in item.post.iter_mut() {
            operation.operation_id = operation.operation_id.take().map(|id| id + "_alias");
            for parameter in operation.parameters.iter_mut().flatten() {
                if let RefOr::T(bot @ Parameter { parameter_in: ParameterIn::Path, .. }) = parameter
                {
                    (bot.parameter_in, bot.required) = (ParameterIn::Query, Required::False);
                }
            }
        }
        paths.insert(alias.to_string(), item);
    }

    // One handler serves both methods, and ids must be unique.
    if let Some(post) =
        paths.get_mut("/api/bodylink/health-check").and_then(|item| item.post.as_mut())
    {
        post.operation_id = Some("run_health_check".into());
    }

    // An empty body is `{}`, and these need no field.
    for path in ["/api/brain/{bot}/think", "/api/config", "/api/tokens", "/api/tokens/{id}"] {
        let item = paths.get_mut(path).expect("it is a route");
        for operation in item.post.iter_mut().chain(&mut item.patch) {
            if let Some(RefOr::T(body)) = &mut operation.request_body {
                body.required = Some(Required::False);
            }
        }
    }

    // In an answer, its fields stand beside others.
    let feelings = api.components.as_mut().and_then(|all| all.schemas.get_mut("Feelings"));
    if let Some(RefOr::T(Schema::Object(feelings))) = feelings {
        feelings.additional_properties = None;
    }

    let problem = ContentBuilder::new().schema(Some(Ref::from_schema_name("Problem"))).build();
    let error = ResponseBuilder::new().description("An error").content("application/json", problem);
    let error = error.build();
    for item in paths.values_mut() {
        for operation in
            [&mut item.get, &mut item.post, &mut item.patch, &mut item.delete].into_iter().flatten()
        {
            operation.responses.responses.insert("default".into(), error.clone().into());
            for parameter in operation.parameters.iter_mut().flatten() {
                if let RefOr::T(it @ Parameter { parameter_in: ParameterIn::Query, .. }) = parameter
                {
                    add_conventions(it);
                }
            }
        }
    }
    api
}

/// What holds for a query parameter on every route.
fn add_conventions(parameter: &mut Parameter) {
    if ["from", "to"].contains(&parameter.name.as_str()) {
        parameter.schema = Some(Ref::from_schema_name("Moment").into());
    }
    if parameter.required == Required::False {
        // OpenAPI has this field, and utoipa does not.
        parameter.extensions.get_or_insert_default().insert("allowEmptyValue".into(), true.into());
    }
}
